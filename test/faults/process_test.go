package faults

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"kozo/test/kozotest"
)

// stops gives the exit status that each signal leads to.
var stops = map[syscall.Signal]int{unix.SIGINT: 130, unix.SIGTERM: 130, unix.SIGHUP: 130, unix.SIGKILL: killed}

func forEachStop(t *testing.T, test func(*testing.T, syscall.Signal)) {
	for signal := range stops {
		t.Run(unix.SignalName(signal), func(t *testing.T) {
			t.Parallel()
			test(t, signal)
		})
	}
}

// children is script text that leaves processes behind: in its group, and on Linux in each way of escaping it.
func children() string {
	text := `sleep 300 >/dev/null & (env -i sleep 300 >/dev/null &); `
	if kozotest.Linux {
		text += `setsid sleep 300 >/dev/null & (cd /; env -i setsid sh -c 'trap "" TERM HUP; sleep 300 & sleep 300' >/dev/null 2>&1 &); ` +
			`setsid sh -c ': >"$0"; for i in $(seq 3000); do sleep 300 & sleep 0.1; done' "$CALLER/$$" >/dev/null & ` +
			`until [ -e "$CALLER/$$" ]; do sleep 0.01; done; `
	}
	return text
}

func TestSignalAtRandomTimes(t *testing.T) {
	t.Parallel()
	forEachStop(t, func(t *testing.T, signal syscall.Signal) {
		r := newRig(t, 5000, spilling...)
		began := time.Now()
		r.worksAgain()
		length := time.Since(began)
		for range sized(6, 100) {
			j := r.start("MAP=sleep 1 >/dev/null &")
			time.Sleep(time.Duration(r.rand.Int64N(int64(length))))
			r.must(j.Process.Signal(signal))
			status := j.wait()
			// A signal can also come before kozo listens for it, or too late to stop the job.
			if status != stops[signal] && status != killed && status != 0 {
				t.Fatalf("exit status %d\n%s", status, &j.stderr)
			}
			if left := r.leftovers(); signal != unix.SIGKILL && len(left) > 0 {
				t.Fatalf("left behind %q", left)
			}
			r.survived(status, j.stderr.String())
		}
	})
}

func TestSignalEndsScriptsAndTheirChildren(t *testing.T) {
	t.Parallel()
	forEachStop(t, func(t *testing.T, signal syscall.Signal) {
		for _, stage := range []string{"MAP=", "REDUCE="} {
			j := newRig(t, 100).start(stage + `trap '' INT TERM HUP; ` + children() + pause)
			j.await()
			j.rig.must(j.Process.Signal(signal))
			time.Sleep(time.Millisecond)
			j.rig.must(j.Process.Signal(signal)) // as timeout sends it twice
			j.ends(stops[signal])
		}
	})
}

func TestKillOfKozosWholeGroup(t *testing.T) {
	t.Parallel()
	j := newRig(t, 100).prepare("MAP=" + children() + pause)
	j.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	j.started(j.Start())
	j.await()
	j.rig.must(unix.Kill(-j.Process.Pid, unix.SIGKILL))
	j.ends(killed)
}

func TestScriptFaults(t *testing.T) {
	t.Parallel()
	const firstTry = `case $mapreduce_task_attempt_id in *_0) `
	for _, c := range []struct {
		name, fault string
		status      int
		says        string
	}{
		{"children left by a job that succeeds", "MAP=" + children(), 0, "succeeded"},
		{"children left by a job that fails", "REDUCE=" + children() + "exit 3", 1, "status 3"},
		{"mapper killed half way", `MAP=head -n 50; kill -KILL $$`, 1, "SIGKILL"},
		{"mapper killed once", "MAP=" + firstTry + `head -n 50; kill -KILL $$; esac`, 0, "succeeded in the end"},
		{"reducer killed once", "REDUCE=" + firstTry + `head -n 20; kill -KILL $$; esac`, 0, "succeeded in the end"},
		{"script kills its own group", `MAP=kill -TERM 0`, 1, "SIGTERM"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			newRig(t, 100).start(c.fault).ends(c.status, c.says)
		})
	}
}

func TestScriptHangs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, fault, says string }{
		{"asleep", `trap '' TERM; sleep 300`, "timed out"},
		{"stopped", `kill -STOP $$`, "timed out"},
		{"with its streams closed", `exec sleep 300 <&- >&- 2>&-`, "timed out"},
		{"child holds stdout", `sleep 300 &`, "kept its stdout open"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			kozotest.WithLeeway(t, func(stretch int) error {
				r := newRig(t, 100, "-D", "mapreduce.map.maxattempts=1")
				unhurried := r.args
				r.args = slices.Concat(unhurried, []string{"-D", fmt.Sprint("mapreduce.task.timeout=", 500*stretch)})
				j := r.start("MAP=" + c.fault)
				r.args = unhurried // for the healthy run that follows
				j.ends(1)
				return kozotest.Lacks(j.stderr.String(), c.says)
			})
		})
	}
}

func TestJobWithinAJob(t *testing.T) {
	t.Parallel()
	needLinux(t)
	const inner = `MAP=MAP=$INNER setsid kozo run -input "$CALLER/in/0" -output "$CALLER/inner$$" -mapper map.sh --scratch "$CALLER/scratch" >/dev/null 2>&1`
	t.Run("ends without harm to the outer", func(t *testing.T) {
		newRig(t, 100, "-D", "mapreduce.map.maxattempts=1").start(inner+" || exit", "INNER="+children()).ends(0)
	})
	for _, signal := range []syscall.Signal{unix.SIGTERM, unix.SIGKILL} {
		t.Run("ends with the outer at "+unix.SignalName(signal), func(t *testing.T) {
			r := newRig(t, 100)
			j := r.start(inner, "INNER="+children()+pause)
			j.await()
			r.must(j.Process.Signal(signal))
			j.wait()
			r.survived(killed, "") // the inner job was killed outright
		})
	}
}

func TestOtherProcessesAreSpared(t *testing.T) {
	t.Parallel()
	forEachStop(t, func(t *testing.T, signal syscall.Signal) {
		neighbour := newRig(t, 100, "-D", "mapreduce.map.maxattempts=1").start("MAP=" + pause)
		neighbour.await()
		// A shell that becomes kozo leaves it a child that is none of the job's.
		r := newRig(t, 100)
		detach := ""
		if kozotest.Linux {
			detach = "setsid "
		}
		j := r.start("BEFORE="+detach+`sh -c 'for i in $(seq 3000); do [ -e resume ] && exec touch spared; sleep 0.05; done' 9>&- 2>&- &`, "MAP="+children()+pause)
		j.await()
		r.must(j.Process.Signal(signal))
		j.ends(stops[signal])
		r.resume()
		kozotest.Await(t, func() error { // the shell's own child goes on
			_, err := os.Stat(r.Path("spared"))
			return err
		})
		neighbour.rig.resume()
		neighbour.ends(0)
	})
}

func TestDeadOrphansDoNotPileUp(t *testing.T) {
	t.Parallel()
	needLinux(t)
	r := newRig(t, 100, "--slots", "1")
	j := r.start(`MAP=[ -e "$CALLER/resume" ] || echo $(for i in $(seq 50); do (true & echo $!); done) >&9; ` + pause)
	for pid := range strings.FieldsSeq(j.await()) {
		kozotest.Await(t, func() error {
			if stat, _ := os.ReadFile("/proc/" + pid + "/stat"); strings.Contains(string(stat), " "+strconv.Itoa(j.Process.Pid)+" ") {
				return fmt.Errorf("an orphan is not buried: %s", stat)
			}
			return nil
		})
	}
	r.resume()
	j.ends(0)
}
