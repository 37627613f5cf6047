// Package planted runs real jobs with faults planted in them, on kozo and on Hadoop, and scores the doctor on their
// histories. A run's label comes from what was planted, never from what the doctor says.
//
// A set of runs is a folder with one subfolder for each run: its history, its settings, and label.json.
package planted

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"kozo/test/kozotest"
)

//go:embed task.sh
var taskScript []byte

// job is all that decides a run.
type job struct {
	// Files has the number of records in each input file, which makes one map. GzipFirst compresses the first.
	Files     []int
	GzipFirst bool
	Keys      keys
	Reduces   int
	// Slots is for kozo. A cluster has those that it has.
	Slots int

	// These reach task.sh, which explains them.
	MapCost, ReduceCost, Start float64
	Copies, Pad                int
	Victim                     string
	Slow                       float64
	Fail                       bool
	Signal                     string

	Combine bool
	// Settings are name=value, and Options are other words for the command.
	Settings, Options []string
	// Pause stops one NodeManager for so long from the job's submission.
	Pause time.Duration
	// Taken are the Slurm nodes that another job holds, for Pause.
	Taken []string
	// ShuffleRate limits each of the shuffle's connections to so many bytes a second.
	ShuffleRate int
}

// keys is how keys are drawn. By default each record has its own.
type keys struct {
	// Distinct limits the number of keys.
	Distinct int
	// Hot is the share of records that have one key.
	Hot float64
	// Crowded is the share of records whose keys, all different, Hadoop's partitioner sends to reduce 0.
	Crowded float64
}

func (j job) records() int {
	total := 0
	for _, n := range j.Files {
		total += n
	}
	return total
}

// write puts the script and the input into dir.
func (j job) write(dir string) error {
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "in"), 0o755), os.WriteFile(filepath.Join(dir, "task.sh"), taskScript, 0o644))
	random := rand.New(rand.NewPCG(uint64(j.records()), 0))
	for i, records := range j.Files {
		var text bytes.Buffer
		for range records {
			text.WriteString(j.key(random) + "\n")
		}
		name := filepath.Join(dir, "in", fmt.Sprintf("%04d.txt", i))
		if i == 0 && j.GzipFirst {
			err = errors.Join(err, os.WriteFile(name+".gz", []byte(kozotest.Gzip(text.String())), 0o644))
		} else {
			err = errors.Join(err, os.WriteFile(name, text.Bytes(), 0o644))
		}
	}
	return err
}

func (j job) key(random *rand.Rand) string {
	draw := random.Float64()
	if draw < j.Keys.Hot {
		return "unknown"
	}
	if j.Keys.Distinct > 0 {
		return fmt.Sprintf("key%09d", random.IntN(j.Keys.Distinct))
	}
	for {
		if key := fmt.Sprintf("key%09d", random.IntN(1e9)); draw >= j.Keys.Crowded || partition(key, j.Reduces) == 0 {
			return key
		}
	}
}

// partition is Hadoop's HashPartitioner for an ASCII key.
func partition(key string, reduces int) int {
	hash := uint32(1)
	for _, c := range []byte(key) {
		hash = 31*hash + uint32(c)
	}
	return int(hash&0x7fffffff) % reduces
}

// arguments are the job's streaming options, for either engine.
func (j job) arguments(name, dir string) []string {
	var args []string
	for _, setting := range append([]string{"mapreduce.job.name=" + name, "mapreduce.job.maps=1"}, j.Settings...) {
		args = append(args, "-D", setting)
	}
	args = append(args, "-files", "file://"+dir+"/task.sh", "-input", "file://"+dir+"/in", "-output", "file://"+dir+"/out",
		"-mapper", "sh task.sh map", "-numReduceTasks", strconv.Itoa(j.Reduces))
	if j.Reduces > 0 {
		args = append(args, "-reducer", "sh task.sh reduce")
	}
	if j.Combine {
		args = append(args, "-combiner", "sh task.sh combine")
	}
	variables := fmt.Sprintf("MAP_COST=%.9f REDUCE_COST=%.9f START=%.3f COPIES=%d PAD=%d", j.MapCost, j.ReduceCost, j.Start, max(j.Copies, 1), j.Pad)
	if j.Victim != "" {
		variables += fmt.Sprintf(" VICTIM=%s SLOW=%.2f", j.Victim, j.Slow)
	}
	if j.Fail {
		variables += " FAIL=1"
	}
	if j.Signal != "" {
		variables += " SIGNAL=" + j.Signal
	}
	for variable := range strings.FieldsSeq(variables) {
		args = append(args, "-cmdenv", variable)
	}
	return append(args, j.Options...)
}
