package faults

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kozo/internal/show"
)

// floodBudget is the --memory of every flood.
const floodBudget = 128 << 20

func newFlood(t *testing.T, options ...string) *rig {
	t.Parallel()
	return newPlainRig(t, 100, append([]string{"--memory", strconv.Itoa(floodBudget>>20) + "M"}, options...)...)
}

// within runs the job with 256 descriptors, and on Linux checks kozo's peak memory.
func (r *rig) within(budget int64, env ...string) *run {
	began := time.Now()
	j := r.start(append(env, "BEFORE=ulimit -n 256")...)
	// The figure that wait gives starts at this test's own peak, so the kernel's running count is read instead.
	var peak int64
	for ; ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", j.Process.Pid))
		_, figure, alive := strings.Cut(string(status), "VmHWM:")
		if !alive {
			break
		}
		_, _ = fmt.Sscan(figure, &peak)
	}
	r.t.Logf("peak memory %s of %s, in %s", show.Bytes(peak<<10), show.Bytes(budget), show.Duration(time.Since(began)))
	if peak<<10 > budget {
		r.t.Error("that is over the budget")
	}
	return j
}

func TestStderrFlood(t *testing.T) {
	size := strconv.Itoa(sized(40<<20, 1<<30))
	for name, flood := range map[string]string{
		"lines":         `yes 'a line of the log' | head -c ` + size,
		"one line":      `head -c ` + size + ` /dev/zero`,
		"one status":    `printf reporter:status:; head -c ` + size + ` /dev/zero`,
		"same counters": `yes reporter:counter:g,c,1 | head -c ` + size,
	} {
		t.Run(name, func(t *testing.T) {
			r := newFlood(t)
			j := r.within(floodBudget, "MAP={ "+flood+"; } >&2")
			j.ends(0)
			used, _ := strconv.Atoi(strings.Fields(r.MustRun("du", "-sk", r.Home).Stdout)[0])
			if j.stderr.Len() > 10_000 || used > 34<<10 {
				t.Errorf("printed %d bytes and kept %d KiB for two maps", j.stderr.Len(), used)
			}
		})
	}
}

func TestCounterFlood(t *testing.T) {
	t.Run("without end", func(t *testing.T) {
		newFlood(t).within(floodBudget, `MAP=seq -f reporter:counter:g,%.0f,1 1000000000 >&2`).ends(1, "more than 10000 different counters")
	})
	t.Run("across tasks", func(t *testing.T) {
		newFlood(t).within(floodBudget, `MAP=seq -f "reporter:counter:g$$,%.0f,1" 9000 >&2`).ends(1, "more than 10000 different counters")
	})
	t.Run("at the limit", func(t *testing.T) {
		const flood = `seq -f reporter:counter:g,%060.0f,1 10000 >&2`
		newFlood(t).within(floodBudget, "MAP="+flood, "REDUCE="+flood).ends(0)
	})
	t.Run("with long names", func(t *testing.T) {
		newFlood(t).within(floodBudget, `MAP=seq -f 'reporter:counter:g,%-4000.0fx,1' 10000 >&2`).ends(0)
	})
}

func TestLongLine(t *testing.T) {
	size := sized(200<<20, 1<<30)
	for _, stage := range []string{"MAP", "REDUCE"} {
		t.Run("from "+stage, func(t *testing.T) {
			newFlood(t).within(floodBudget, fmt.Sprintf("%s=head -c %d /dev/zero", stage, size)).ends(1, "longer than the limit of 16 MiB", "--memory")
		})
	}
	addLine := func(r *rig) {
		r.Write("in/line", "")
		r.must(os.Truncate(r.Path("in/line"), int64(size)))
	}
	t.Run("in the input", func(t *testing.T) {
		r := newFlood(t)
		addLine(r)
		j := r.within(floodBudget)
		r.must(os.Remove(r.Path("in/line")))
		j.ends(1, "limit", "--memory")
	})
	t.Run("just below the limit", func(t *testing.T) {
		r := newFlood(t, "--slots", "1") // each running task holds a few copies of such a line
		line := "k\t" + strings.Repeat("v", 15<<20) + "\n"
		for i := range 2 {
			r.Write(fmt.Sprint("in/line", i), line)
			r.want = append(r.want, line)
		}
		slices.Sort(r.want)
		r.within(floodBudget).ends(0)
	})
}

func TestManyTasks(t *testing.T) {
	for name, c := range map[string]struct{ files, reducers int }{
		"files":    {sized(1000, 100_000), 2},
		"reducers": {0, sized(500, 10_000)},
		"both":     {sized(300, 100_000), sized(300, 10_000)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFlood(t, "-numReduceTasks", strconv.Itoa(c.reducers))
			r.args[slices.Index(r.args, "map.sh")], r.args[slices.Index(r.args, "reduce.sh")], r.parts = "cat", "cat", c.reducers
			for i := range c.files {
				line := fmt.Sprintf("%x\t%d\n", r.rand.Uint64(), i)
				r.Write(fmt.Sprint("in/f", i), line)
				r.want = append(r.want, line)
			}
			slices.Sort(r.want)
			j := r.within(floodBudget + int64(c.files)<<10) // what is kept for 100,000 maps is more than this budget
			if status := j.wait(); status != 0 {
				t.Fatalf("exit status %d\n%s", status, &j.stderr)
			}
			r.checkRemains(0, j.stderr.String())
		})
	}
}
