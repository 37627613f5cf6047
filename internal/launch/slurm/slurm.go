// Package slurm starts workers with srun, one for each, and speaks with them on its stdin and stdout.
//
// From a login node each worker is a Slurm job of its own, so work begins with the first that the queue grants.
// Inside an allocation each is a step of that.
package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"kozo/internal/launch"
	"kozo/internal/problem"
)

// These remove what is left of the workers named $1 when kozo has been killed. A worker that runs has by then seen
// its stdin end, and gets time to leave by itself. Its shell takes SIGTERM as the order to clear up.
const (
	clearJobs  = `scancel --name="$1" --user="$2" --state=PENDING; sleep 15; scancel --name="$1" --user="$2"`
	clearSteps = `sleep 15; squeue --noheader --steps --jobs="$SLURM_JOB_ID" --format='%i %j' |
while read -r step name; do [ "$name" != "$1" ] || scancel --signal=TERM "$step"; done`
)

// Launch is the launch.Launcher for Slurm.
func Launch(ctx context.Context, request *launch.Request) (launch.Run, error) {
	if _, err := exec.LookPath("srun"); err != nil {
		return nil, problem.New(problem.Launch, "%w: Slurm's srun is not on PATH", launch.ErrUnfit).
			WithFix("Run kozo on a login node of the cluster, with Slurm's commands on PATH.")
	}
	room, err := findRoom(ctx, request.Cluster)
	if err == nil {
		err = room.share(&request.Cluster)
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, host launch.Host) error {
		c := &crew{Request: request, host: host, room: room, name: "kozo-" + string(host.ID()), places: room.places(request.Workers)}
		return c.run(ctx)
	}, nil
}

// crew is the workers of one job.
type crew struct {
	*launch.Request
	host launch.Host
	room room
	// name is that of each Slurm job or step.
	name string
	// places holds the nodes of an allocation that have room for a worker.
	places chan string
	// waiting counts the Slurm jobs whose workers are not yet on a node.
	waiting atomic.Int64
}

func (c *crew) run(ctx context.Context) error {
	user, clearing := strconv.Itoa(os.Getuid()), clearJobs
	if c.room.allocated() {
		clearing = clearSteps
	}
	dismiss, err := launch.Guard("/bin/sh", "-c", clearing, "sh", c.name, user)
	if err != nil {
		return err
	}
	defer dismiss()
	if c.room.allocated() {
		return launch.Fill(ctx, c.host, c.Workers, c.startStep)
	}

	ctx, stop := context.WithCancel(ctx)
	hopeless := make(chan error)
	go func() {
		err := c.watchQueue(ctx, "--name="+c.name, "--user="+user)
		stop()
		hopeless <- err
	}()
	err = launch.Fill(ctx, c.host, c.Workers, c.startJob)
	stop()
	err = cmp.Or(<-hopeless, err)
	// An srun that is ended just as it submits leaves its job in the queue.
	if _, failed := ask(context.WithoutCancel(ctx), "scancel", "--state=PENDING", "--name="+c.name, "--user="+user); failed != nil {
		fmt.Fprintln(c.host.Log(), failed)
	}
	return err
}

func (c *crew) startJob(ctx context.Context, _ int) (launch.Channel, error) {
	options := []string{"--cpus-per-task=" + strconv.Itoa(c.CPUs), "--mem=" + strconv.FormatInt((c.Memory+mib-1)/mib, 10) + "M"}
	if c.Partition != "" {
		options = append(options, "--partition="+c.Partition)
	}
	if c.Account != "" {
		options = append(options, "--account="+c.Account)
	}
	c.waiting.Add(1)
	defer c.waiting.Add(-1)
	return c.start(ctx, options, func() {})
}

// startStep overlaps the allocation's other steps, since the user's shell is often one. Overlapping steps may be given
// the same CPUs, and one that asks for too much memory waits for ever, so each gets all that the allocation has on its
// node. A place goes to the back when its worker has gone, so a lost node's worker moves to a spare node, if any.
func (c *crew) startStep(ctx context.Context, _ int) (launch.Channel, error) {
	node := <-c.places
	options := []string{"--overlap", "--nodelist=" + node, "--cpus-per-task=" + strconv.Itoa(c.room.cpus), "--mem=0"}
	return c.start(ctx, options, func() { c.places <- node })
}

// srun returns the command for one worker. Later options win, so the user's override all but the last few.
func (c *crew) srun(options []string, command ...string) *exec.Cmd {
	return client(context.Background(), "srun", slices.Concat(
		[]string{"--export=ALL", "--mpi=none", "--cpu-bind=none", "--chdir=/"},
		options,
		c.Options,
		// Without --unbuffered, Slurm holds a task's output back until a line ends.
		[]string{"--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--unbuffered", "--job-name=" + c.name},
		command)...)
}

// upsetting holds the starts of the variables that would rewire a worker's stdio, bind it to the CPUs of the step in
// which kozo runs, or filter what Slurm's commands list.
var upsetting = []string{
	"SLURM_LABELIO=", "SLURM_STDINMODE=", "SLURM_STDOUTMODE=", "SLURM_STDERRMODE=", "SLURM_BCAST=", "SLURM_CPU_BIND",
	"SINFO_", "SQUEUE_", "SCANCEL_",
}

func client(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(upsetting, func(start string) bool { return strings.HasPrefix(variable, start) })
	})
	return cmd
}

// ask runs one of Slurm's commands and returns what it printed.
func ask(ctx context.Context, name string, args ...string) (string, error) {
	out, err := client(ctx, name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("run %s: %w", name, err)
	}
	// Under SLURM_CLUSTERS, older versions name the cluster in spite of --noheader.
	return regexp.MustCompile(`(?m)^\n?CLUSTER: .*\n`).ReplaceAllString(string(out), ""), nil
}
