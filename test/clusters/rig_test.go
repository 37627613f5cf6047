package clusters

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kozo/test/kozotest"
)

const (
	workers  = 3
	mapCount = 6
	reduces  = 4
	// patience bounds a wait for what is bound to happen, on a loaded machine.
	patience = 4 * time.Minute
)

// A rig is a word count with shipped scripts, its input in a new folder that the nodes see, and a local run's answer.
// The submitter's own folder is not on the nodes.
type rig struct {
	*kozotest.Sandbox
	t       *testing.T
	cluster kozotest.Cluster
	data    string
	want    status
}

// newRig also sees to it that the test leaves nothing on the cluster.
func newRig(t *testing.T, cluster kozotest.Cluster) *rig {
	r := &rig{Sandbox: kozotest.NewWith(t, kozotest.BinDir(t)), t: t, cluster: cluster, data: cluster.Read(t, "data")[0] + "/" + rand.Text()}
	for file := range mapCount {
		var text strings.Builder
		for line := range 5000 {
			fmt.Fprintln(&text, "w"+fmt.Sprint(line*line%1009), "w"+fmt.Sprint((line+file)%97), "the", file*5000+line)
		}
		r.Write(fmt.Sprint("in/", file), text.String())
	}
	r.Write("stop-words", "the\n")
	// A held attempt has read and written a part of its records.
	const hold = `case " $hold " in *" ${mapreduce_task_attempt_id#attempt_*_*_} "*) env ` + holding + ` || true ;; esac`
	r.Script("map", `echo "mapping on $(uname -n)" >&2`, `echo reporter:counter:words,maps,1 >&2`,
		`tr ' ' '\n' | grep -vxFf stop-words | awk '{ print $0 "\t1" }'`, hold)
	r.Script("reduce", `echo reporter:counter:words,reduces,1 >&2`,
		`awk -F'\t' '$1 "" != key { if (NR > 1) print key "\t" n; key = $1 ""; n = 0 } { n += $2 } END { print key "\t" n }'`, hold)
	r.want = kozotest.Decode[status](t, r.MustRun("kozo", slices.Concat(wordCount, []string{"-input", "in", "-output", "want"})...).Stdout)
	r.mustKozo("fs", "-mkdir", "-p", r.data)
	r.mustKozo("fs", "-put", "in", r.data+"/in")
	t.Cleanup(func() {
		r.awaitClean()
		cluster.Ask(t, "enter", r.program(), "fs", "-rm", "-r", r.data)
	})
	return r
}

var wordCount = []string{
	"run", "--json", "-files", "map,reduce,stop-words", "-mapper", "map", "-reducer", "reduce", "-numReduceTasks", fmt.Sprint(reduces),
}

// program never has the race detector: it is shipped to nodes, from which no report would come back.
func (r *rig) program() string { return filepath.Join(kozotest.BinDir(r.t), "kozo") }

// kozo runs a command on the login node.
func (r *rig) kozo(args ...string) kozotest.Result {
	r.t.Helper()
	return r.Run(r.cluster.Path("enter"), append([]string{r.program()}, args...)...)
}

func (r *rig) mustKozo(args ...string) string {
	r.t.Helper()
	return r.MustRun(r.cluster.Path("enter"), append([]string{r.program()}, args...)...).Stdout
}

// arguments are those of the word count on the cluster. A held attempt must not be overtaken, so nothing is speculative.
func (r *rig) arguments(options ...string) []string {
	defaults := map[string]string{"-input": r.data + "/in", "-output": r.data + "/out", "--workers": fmt.Sprint(workers)}
	args := slices.Concat(wordCount, r.cluster.Options(r.t), options,
		[]string{"--slots", "1", "-D", "mapreduce.map.speculative=false", "-D", "mapreduce.reduce.speculative=false"})
	for option, value := range defaults {
		if !slices.Contains(options, option) {
			args = append(args, option, value)
		}
	}
	return args
}

// A submitter is a `kozo run` that is under way.
type submitter struct {
	*rig
	cmd   *exec.Cmd
	ended chan struct{}
}

// submit starts the word count. The attempts named in held, such as m_000000_0, stop part-way until they are released.
func (r *rig) submit(held []string, options ...string) *submitter {
	return r.submitUnder(nil, held, options...)
}

// submitUnder is submit with a command in front of kozo.
func (r *rig) submitUnder(wrapper, held []string, options ...string) *submitter {
	r.t.Helper()
	options = append(options, "-D", "hold="+strings.Join(held, " "))
	s := &submitter{rig: r, ended: make(chan struct{})}
	s.cmd = r.Command(r.cluster.Path("enter"), slices.Concat(wrapper, []string{r.program()}, r.arguments(options...))...)
	stderr, err := os.Create(r.Path(".stderr"))
	if err == nil {
		defer stderr.Close()
		s.cmd.Stderr = stderr
		err = s.cmd.Start()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	go func() {
		_ = s.cmd.Wait() // the status is in ProcessState
		close(s.ended)
	}()
	r.t.Cleanup(func() {
		if <-s.ended; r.t.Failed() {
			r.t.Logf("kozo printed:\n%s", s.stderr())
		}
	})
	return s
}

func (s *submitter) stderr() string { return s.Read(".stderr") }

// wait returns the exit status.
func (s *submitter) wait() int {
	<-s.ended
	return s.cmd.ProcessState.ExitCode()
}

// until waits for something that must happen while the job runs.
func (s *submitter) until(what string, happened func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); {
		select {
		case <-s.ended:
			s.t.Fatalf("the job ended while the test waited for %s", what)
		case <-time.After(300 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (s *submitter) untilSaid(words string) {
	s.t.Helper()
	s.until(fmt.Sprintf("kozo to say %q", words), func() bool { return strings.Contains(s.stderr(), words) })
}

// succeeds waits for the job, and compares its files and counters with the local run's.
func (s *submitter) succeeds() status {
	s.t.Helper()
	if exit := s.wait(); exit != 0 {
		s.t.Fatalf("exit %d", exit)
	}
	s.mustKozo("fs", "-get", s.data+"/out", "got")
	got, want := s.Files("got"), s.Files("want")
	if len(got) != len(want) || len(want) != reduces+1 {
		s.t.Errorf("the output has %v, and the local run's %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
	for name := range want {
		if difference := kozotest.Difference(got[name], want[name]); difference != "" {
			s.t.Errorf("%s: %s", name, difference)
		}
	}
	ended := s.status()
	if got, want := ended.dataCounters(), s.want.dataCounters(); !maps.Equal(got, want) || want["maps"] != mapCount {
		s.t.Errorf("the counters are %v, and the local run's %v", got, want)
	}
	if failed := ended.Attempts["map"].Failed + ended.Attempts["reduce"].Failed; failed > 0 {
		s.t.Errorf("%d attempts count as failed, though no script did", failed)
	}
	return ended
}

func (r *rig) awaitClean() {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Second) {
		late := time.Now().After(deadline)
		left := r.cluster.Ask(r.t, "leftovers")
		if len(left) == 0 {
			return
		}
		if late {
			r.t.Errorf("left after a minute:\n%s", strings.Join(left, "\n"))
			return
		}
	}
}

// published lists all that is beside the input, hidden or not.
func (r *rig) published() []string {
	var names []string
	for line := range strings.Lines(r.mustKozo("fs", "-ls", "-C", r.data)) {
		if name := filepath.Base(strings.TrimSpace(line)); name != "in" {
			names = append(names, name)
		}
	}
	return names
}

// status is what the tests read of `kozo status --json`, and of `kozo run --json`.
type status struct {
	ID, State string
	MapsDone  int `json:"maps_done"`
	Attempts  map[string]struct{ Succeeded, Failed, Killed int }
	Workers   []struct {
		Name, Host string
		Slots      int
	}
	Running  []struct{ ID, Worker string }
	Counters map[string]map[string]int64
}

// status is that of the latest job.
func (r *rig) status() status {
	return kozotest.Decode[status](r.t, r.MustRun("kozo", "status", "--json").Stdout)
}

// dataCounters returns the counters that depend on the data alone.
func (s status) dataCounters() map[string]int64 {
	counters := map[string]int64{}
	maps.Copy(counters, s.Counters["words"])
	for name, value := range s.Counters["org.apache.hadoop.mapreduce.TaskCounter"] {
		if strings.HasSuffix(name, "PUT_RECORDS") || name == "REDUCE_INPUT_GROUPS" || name == "MAP_OUTPUT_BYTES" {
			counters[name] = value
		}
	}
	return counters
}
