package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

//go:embed scripts
var scripts embed.FS

// leastTime is how long a quick contestant keeps running, unless no runs after the warm-up were asked for.
const leastTime = 300 * time.Millisecond

// A race is one workload, ready to be run.
type race struct {
	workload
	inputDir  string
	reference string // a script job's input in shares, sorted map output, and answer
	root      string // holds the scripts and kozo's home
	work      string // where commands run; empty at the start of each
	scratch   string
	want      digest
	env       []string // comes after the usual variables
	tidy      string   // a script that removes what a turn left on a server
}

// A result is a contestant's fastest run.
type result struct {
	wall, cpu time.Duration
	peak      int64 // bytes resident in its largest process, in any run
	runs      int
	spent     time.Duration
	err       error
}

// newRace makes the input if the cache lacks it. The race's own files go into root.
func newRace(w workload, s settings, root string) (*race, error) {
	r := &race{
		workload: w, inputDir: filepath.Join(s.dir, w.input.name(s.seed)),
		root: root, work: filepath.Join(root, "work"), scratch: filepath.Join(root, "scratch"),
	}
	entries, err := scripts.ReadDir("scripts")
	for _, entry := range entries {
		text, readErr := scripts.ReadFile("scripts/" + entry.Name())
		err = errors.Join(err, readErr, os.WriteFile(r.script(entry.Name()), text, 0o700))
	}
	return r, errors.Join(err, cached(r.inputDir, func(dir string) error { return w.input.generate(dir, s.seed) }))
}

// prepare also reads the answer.
func prepare(ctx context.Context, w workload, s settings, root string) (*race, error) {
	w.input = w.input.scaled(s.scale)
	r, err := newRace(w, s, root)
	if err != nil {
		return nil, err
	}
	answer := filepath.Join(r.inputDir, "0000.txt")
	if !w.isSort() {
		if err := r.prepareScripts(ctx); err != nil {
			return nil, err
		}
		answer = filepath.Join(r.reference, "answer")
	}
	r.want, err = digestFile(answer, nil)
	return r, err
}

func (r *race) prepareScripts(ctx context.Context) error {
	version := crc32.NewIEEE()
	for _, name := range []string{r.mapper, r.reducer} {
		text, err := scripts.ReadFile("scripts/" + name)
		if err != nil {
			return err
		}
		version.Write(text)
	}
	r.reference = fmt.Sprintf("%s-reference-%08x-%d", r.inputDir, version.Sum32(), runtime.NumCPU())
	return cached(r.reference, func(dir string) error {
		_, err := r.measure(ctx, dir, shell(unpacked+` >all
split -n "l/$CORES" all share
"$MAPPER" <all | `+byKey+` -S 1G -T . >sorted
"$REDUCER" <sorted >answer
rm all`))
		return err
	})
}

func (r *race) script(name string) string { return filepath.Join(r.root, name) }

// run lets the contestants take turns. The first round warms up and has its outputs checked; it is the best
// only of a contestant too slow to be run again.
func (r *race) run(ctx context.Context, field []contestant, s settings) map[string]result {
	results := map[string]result{}
	for ran := true; ran && ctx.Err() == nil; {
		ran = false
		for _, c := range field {
			best := results[c.name]
			due := s.runs > 0 && best.spent < leastTime || best.runs == 0 || best.runs <= s.runs && best.spent < s.patience
			if best.err != nil || !due || c.once && best.runs > 0 {
				continue
			}
			ran = true
			latest, err := r.turn(ctx, c, best.runs == 0)
			results[c.name] = best.with(latest, err)
			if err != nil {
				log.Printf("%s: %s: %v", r.name, c.title, err)
			} else if best.runs <= s.runs {
				log.Printf("%s: %s took %s s", r.name, c.title, figure(latest.wall.Seconds()))
			}
		}
	}
	return results
}

func (best result) with(latest result, err error) result {
	if best.runs == 0 || latest.wall < best.wall {
		best.wall, best.cpu = latest.wall, latest.cpu
	}
	best.peak = max(best.peak, latest.peak)
	best.runs++
	best.spent += latest.wall
	best.err = err
	return best
}

func (r *race) turn(ctx context.Context, c contestant, check bool) (_ result, err error) {
	defer func() { err = errors.Join(err, r.untimed(ctx, r.root, r.tidy)) }()
	// Removing the output at once spares the next contestant its write-back.
	defer os.RemoveAll(r.work)
	defer os.RemoveAll(r.scratch)
	if err := errors.Join(os.Mkdir(r.work, 0o700), os.Mkdir(r.scratch, 0o700)); err != nil {
		return result{}, err
	}
	measured, err := r.measure(ctx, r.work, c.command(r))
	if err != nil || !check || c.discards {
		return measured, err
	}
	if err := r.untimed(ctx, r.work, c.fetch); err != nil {
		return measured, err
	}
	compare := keyOrder
	if r.byScore {
		compare = scoreOrder
	} else if r.unordered {
		compare = nil
	}
	got, err := digestOutput(filepath.Join(r.work, "out"), compare)
	if c.judges {
		r.want = got
	}
	if err == nil && got != r.want {
		err = fmt.Errorf("its %d lines are not the %d expected", got.lines, r.want.lines)
	}
	if err != nil {
		return measured, fmt.Errorf("wrong output: %w", err)
	}
	return measured, nil
}

// untimed runs a script in dir, unless it is empty.
func (r *race) untimed(ctx context.Context, dir, script string) (err error) {
	if script != "" {
		_, err = r.measure(ctx, dir, shell(script))
	}
	return err
}

// measure runs a command in dir. CPU time and peak memory cover the processes that it waited for.
func (r *race) measure(ctx context.Context, dir string, command []string) (result, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "INPUT="+r.inputDir, "REFERENCE="+r.reference,
		"MAPPER="+r.script(r.mapper), "REDUCER="+r.script(r.reducer), "TAB=\t", fmt.Sprint("CORES=", runtime.NumCPU()),
		"TMPDIR="+r.scratch, "SCRIPTS="+r.root, "KOZO_HOME="+filepath.Join(r.root, "home"),
		"PYTHONUNBUFFERED=") // containers often set it, and it costs a system call for each line
	cmd.Env = append(cmd.Env, r.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	start := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	if err != nil {
		return result{}, fmt.Errorf("%w\n%s", err, out[max(0, len(out)-2000):])
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return result{wall: wall, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak: peak}, nil
}
