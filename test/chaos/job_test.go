package chaos

import (
	"archive/tar"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing/fstest"

	"kozo/test/kozotest"
)

// A job's reducer keeps every record, so that its output shows the order of a key's values too.
type job struct {
	Seed                          uint64
	Workers, Slots, Maps, Reduces int
	// Order is plain, balanced or fields.
	Order string
	// Meeting says when scripts meet the test: early or late.
	Meeting                                          string
	Combiner, SideFiles, Archive, Spills, Speculates bool
}

func plainJob() job {
	return job{Workers: 3, Slots: 1, Maps: 7, Reduces: 3, Order: "plain", Meeting: "late", SideFiles: true}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomJob(r *rand.Rand) job {
	j := job{
		Seed: r.Uint64(), Workers: 2 + r.IntN(3), Slots: 1 + r.IntN(2), Reduces: pick(r, 0, 1, 2, 3, 4, 5, 13),
		Order: pick(r, "plain", "balanced", "fields"), Meeting: pick(r, "early", "late"),
		SideFiles: r.IntN(2) == 0, Archive: r.IntN(3) == 0, Spills: r.IntN(3) == 0, Speculates: r.IntN(2) == 0,
	}
	j.Maps = j.Workers*j.Slots + 1 + r.IntN(6)
	j.Combiner = j.Reduces > 0 && j.Reduces <= 5 && r.IntN(3) == 0
	return j
}

// write puts the job's files in the sandbox, and returns its options.
func (j job) write(box *kozotest.Sandbox) []string {
	r := rand.New(rand.NewPCG(j.Seed, 0))
	for file := range j.Maps {
		lines := 500 + r.IntN(1500)
		if j.Spills && file == j.Maps/2 {
			lines = 25_000 // more than one sort buffer
		}
		var text strings.Builder
		for range lines {
			fmt.Fprintf(&text, "key%d\t%d\tfile%d-%x\n", r.IntN(300), r.IntN(50), file, r.Uint64())
		}
		box.Write(fmt.Sprintf("in/%02d", file), text.String())
	}
	box.Copy(".", os.DirFS("testdata"))
	stage := func(name string) string {
		if j.SideFiles {
			return "./stage " + name + " " + j.Meeting + " side"
		}
		return "./stage " + name + " " + j.Meeting
	}
	options := []string{
		"--json", "--isolate", "-input", "in", "-mapper", stage("map"), "-reducer", stage("reduce"), "-numReduceTasks", fmt.Sprint(j.Reduces),
		"-D", fmt.Sprint("mapreduce.map.speculative=", j.Speculates), "-D", fmt.Sprint("mapreduce.reduce.speculative=", j.Speculates),
	}
	add := func(wanted bool, more ...string) {
		if wanted {
			options = append(options, more...)
		}
	}
	box.Write("lookup/tag", "+\n")
	box.Write("lookup.tar", archiveOf("tag", "*\n"))
	add(j.Archive, "-files", "stage,gate.sh", "-archives", "lookup.tar#lookup")
	add(!j.Archive, "-files", "stage,gate.sh,lookup")
	add(j.Combiner, "-combiner", "awk NR%4")
	add(j.Spills, "--memory", "32m", "-D", "mapreduce.task.io.sort.mb=1")
	add(j.Order == "balanced" && j.Reduces > 0, "-partitioner", "balanced")
	add(j.Order == "fields", "-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
		"-D", "stream.num.map.output.key.fields=2", "-D", "mapreduce.partition.keypartitioner.options=-k1,1",
		"-D", "mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
		"-D", "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr")
	return options
}

func archiveOf(name, content string) string {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	_ = archive.AddFS(fstest.MapFS{name: {Data: []byte(content), Mode: 0o644}}) // a buffer takes any write
	archive.Close()
	return packed.String()
}
