package slurm

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"kozo/internal/launch"
	"kozo/internal/problem"
)

// nodeScript takes the program from stdin, runs it in a private folder, and removes that however the worker ends.
// `srun --bcast` would leave its copy on the node.
//
//go:embed node.sh
var nodeScript string

const (
	// greeting is what nodeScript prints when it starts. It makes nothing until it is answered.
	greeting = "kozo-node-ready"
	// grace is how long a worker gets to leave by itself, before nodeScript is told to end it.
	grace = 3 * time.Second
	// patience is how long both get before srun is ended, which kills them outright and leaves their files.
	patience = 15 * time.Second
)

// worker is the channel through one srun.
type worker struct {
	launch.Channel
	srun     *exec.Cmd
	answered atomic.Bool
	closing  sync.Once
	gone     func()
}

// start returns once a node has the program. It calls gone when the worker has ended, or has failed to start.
func (c *crew) start(ctx context.Context, options []string, gone func()) (launch.Channel, error) {
	w := &worker{srun: c.srun(options, "/bin/sh", "-c", nodeScript, "kozo-node", "worker", "--key", c.host.Key()), gone: gone}
	w.srun.WaitDelay = patience
	var err error
	if w.Channel, err = launch.Start(w.srun); err != nil {
		gone()
		return nil, fmt.Errorf("%w: start srun: %w", launch.ErrUnfit, err)
	}
	defer context.AfterFunc(ctx, func() { w.Close() })()
	if err = w.ship(c.Binary, c.host.Log()); err == nil {
		return w, nil
	}
	w.Close()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if said := w.Stderr(); said != "" {
		fmt.Fprintln(c.host.Log(), said)
		err = errors.New(said)
	}
	return nil, refusal(err)
}

// ship waits out the queue and sends the program. What a site's prolog prints before the greeting goes to log.
func (w *worker) ship(binary string, log io.Writer) error {
	program, err := os.Open(binary)
	if err != nil {
		return err
	}
	defer program.Close()
	info, err := program.Stat()
	if err != nil {
		return err
	}
	// The node says no more until it has the program, so the scanner cannot read too far.
	for lines := bufio.NewScanner(w); lines.Scan(); fmt.Fprintln(log, lines.Text()) {
		if strings.HasSuffix(lines.Text(), greeting) {
			w.answered.Store(true)
			_, err = io.Copy(w, io.MultiReader(strings.NewReader(fmt.Sprintln(info.Size())), program))
			return err
		}
	}
	return errSrunEnded
}

func (w *worker) Close() error {
	w.closing.Do(func() {
		defer w.gone()
		// Signals fail only if srun has exited. It passes SIGUSR1 on to nodeScript, and leaves the queue on SIGTERM.
		if w.answered.Load() {
			defer time.AfterFunc(grace, func() { _ = w.srun.Process.Signal(syscall.SIGUSR1) }).Stop()
		} else {
			_ = w.srun.Process.Signal(syscall.SIGTERM)
		}
		w.Channel.Close()
	})
	return nil
}

var errSrunEnded = errors.New("srun ended before it had started anything")

const (
	smaller = "Lower --worker-cpus or --worker-memory: `sinfo --format='%P %c %m'` lists the CPUs and megabytes of each partition's nodes."
	shorter = "Give a time limit that the partition allows, such as --engine-option=--time=2:00:00."
)

// fixes goes from Slurm's words, in lower case, to what the user can do. The first match counts.
var fixes = []struct{ words, fix string }{
	{"invalid account", "Give --account one of those that `sacctmgr show associations user=$USER` lists for the partition."},
	{"partitionconfig", smaller},
	{"node configuration", smaller},
	{"maxmemperlimit", smaller},
	{"timelimit", shorter},
	{"time limit", shorter},
	{"partition", "Give --partition one of those that `sinfo --summarize` lists and that you may use."},
	{"policy", "Ask for fewer or smaller workers, or name another QOS with --engine-option=--qos=NAME."},
	{"/kozo-", "Set TMPDIR to a folder that has room on every node, and from which programs may run."},
}

// refusal adds the fix to what Slurm or nodeScript has said.
func refusal(err error) error {
	refused := problem.New(problem.Launch, "%w: %w", launch.ErrUnfit, err)
	for _, known := range fixes {
		if strings.Contains(strings.ToLower(err.Error()), known.words) {
			return refused.WithFix("%s", known.fix)
		}
	}
	return refused.WithFix("Check that `srun hostname` works here with the same options. Each --engine-option is one word for srun, such as --engine-option=--qos=long.")
}
