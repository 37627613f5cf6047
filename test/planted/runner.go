package planted

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/doctor"
	"kozo/internal/history"
	"kozo/internal/locate"
	"kozo/internal/store"
)

const labelFile = "label.json"

// Runner runs jobs and keeps their histories.
type Runner struct {
	// Program is kozo, or for YARN, the folder that scripts/hadoop/install made.
	Program string
	// Cluster is the state folder of scripts/clusters/slurm, or of scripts/hadoop/cluster, whose settings HADOOP_CONF_DIR must name.
	Cluster string
	// JVM has more options for the JVMs that YARN starts.
	JVM string
	// Set is the folder that gets the runs.
	Set string
}

// Has reports whether the set has the run already.
func (r Runner) Has(run Run) bool {
	_, err := os.Stat(filepath.Join(r.Set, run.Name, labelFile))
	return err == nil
}

// Do runs a job in a temporary folder, and adds it to the set.
func (r Runner) Do(ctx context.Context, run Run) error {
	start, parent := r.onKozo, ""
	switch run.Engine {
	case YARN:
		start = r.onYARN
	case StandIn:
		start = r.onStandIn
	case Slurm:
		start, parent = r.onSlurm, filepath.Join(r.Cluster, "shared")
	}
	dir, err := os.MkdirTemp(parent, "planted")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := run.job.write(dir); err != nil {
		return err
	}
	log, err := start(ctx, run, dir)
	if ctx.Err() != nil || (err != nil) != (run.Cause == doctor.JobFailed) {
		return fmt.Errorf("%s did not end as planned (%w):\n%s", run.Name, err, log)
	}
	kept := filepath.Join(r.Set, run.Name)
	if err := errors.Join(os.RemoveAll(kept), os.MkdirAll(kept, 0o755)); err != nil {
		return err
	}
	id := string(regexp.MustCompile(`job_\d+_\d+`).Find(log))
	if run.Engine == YARN {
		err = keepFromCluster(ctx, id, kept)
	} else {
		err = keepFromHome(filepath.Join(dir, "home", "jobs", id), kept)
	}
	if err != nil {
		return fmt.Errorf("keep the history of %s: %w", run.Name, err)
	}
	label, _ := json.Marshal(run.Label)
	return os.WriteFile(filepath.Join(kept, labelFile), label, 0o644)
}

func (r Runner) onKozo(ctx context.Context, run Run, dir string) ([]byte, error) {
	args := append([]string{"run", "--slots", strconv.Itoa(run.job.Slots)}, run.job.arguments(run.Name, dir)...)
	return runKozo(ctx, dir, "", r.Program, args)
}

// runKozo runs a program in dir, with pathStart before the PATH.
func runKozo(ctx context.Context, dir, pathStart, program string, args []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + pathStart + os.Getenv("PATH"), "HOME=" + dir, "KOZO_HOME=" + dir + "/home"}
	return cmd.CombinedOutput()
}

func keepFromHome(from, to string) error {
	paths, err := filepath.Glob(filepath.Join(from, "job_*"))
	for _, path := range paths {
		content, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(to, filepath.Base(path)), content, 0o644))
	}
	return err
}

func keepFromCluster(ctx context.Context, id, to string) error {
	finder, err := locate.Native()
	if err != nil {
		return err
	}
	defer finder.Close()
	jobs, err := finder.Find(ctx, id)
	if err != nil {
		return err
	}
	loc, err := finder.Resolver.Resolve(ctx, jobs[0].Path)
	if err != nil {
		return err
	}
	file, err := loc.Store.Open(ctx, loc.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(store.Reader(file))
	return errors.Join(err, os.WriteFile(filepath.Join(to, id+".jhist"), content, 0o644),
		os.WriteFile(filepath.Join(to, id+"_conf.xml"), jobSettings(jobs[0]), 0o644))
}

// jobSettings leaves out the settings of HDFS and YARN, and those that name the machine's folders.
func jobSettings(job *history.Job) []byte {
	var out bytes.Buffer
	wanted := regexp.MustCompile(`^(mapred|stream\.|yarn\.app\.|tmpfiles)`)
	out.WriteString("<configuration>\n")
	for _, name := range slices.Sorted(maps.Keys(job.Settings)) {
		value := job.Settings[name]
		if strings.HasSuffix(name, "opts") {
			value, _, _ = strings.Cut(value, " ") // The heap comes first.
		}
		if wanted.MatchString(name) && (!strings.Contains(value, "/") || strings.Contains(value, "/planted")) {
			fmt.Fprintf(&out, "<property><name>%s</name><value>", name)
			_ = xml.EscapeText(&out, []byte(value)) // A buffer takes any write.
			out.WriteString("</value></property>\n")
		}
	}
	return append(out.Bytes(), "</configuration>\n"...)
}
