package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"kozo/internal/cluster"
	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/launch"
	"kozo/internal/problem"
	"kozo/internal/split"
	"kozo/internal/workdir"
	"kozo/internal/worker"
)

const (
	// Unless told otherwise, a job asks for a worker for every tasksPerWorker tasks, up to defaultWorkers.
	tasksPerWorker, defaultWorkers = 2, 10
	// maxProbes is how many of the input's folders each worker looks into before it joins.
	maxProbes = 16
)

// afar runs a job's tasks on a cluster's workers.
type afar struct {
	*submission
	request launch.Request
	run     launch.Run
	scratch *workdir.Scratch
	stopHub func()
}

func (a *afar) prepare(ctx context.Context, plan *coordinator.Plan) (err error) {
	j := a.Request.Job
	a.request = launch.Request{Cluster: a.Request.Cluster, Conf: j.Conf}
	if a.request.Workers == 0 {
		a.request.Workers = min(max((max(len(a.splits), j.Reduces)+tasksPerWorker-1)/tasksPerWorker, 1), defaultWorkers)
	}
	if a.request.Binary, err = workerBinary(j.WorkerBinary, j.Dir); err != nil {
		return err
	}
	if _, err := a.Resolver.Lend(ctx); err != nil {
		return err
	}
	a.run, err = launcherFor(a.request.Engine)(ctx, &a.request)
	plan.Workers, plan.Hosts, plan.Received = a.request.Workers, split.Hosts(ctx, a.Resolver, a.splits), a.staging.Received
	return err
}

// workerBinary finds the program to ship: the one named, or else this one, or off Linux the one installed beside it.
func workerBinary(named, dir string) (binary string, err error) {
	switch {
	case filepath.IsAbs(named):
		binary = named
	case named != "":
		binary = filepath.Join(dir, named)
	default:
		if binary, err = os.Executable(); runtime.GOOS != "linux" && err == nil {
			binary, err = filepath.EvalSymlinks(binary)
			binary = filepath.Join(filepath.Dir(binary), "kozo-linux-amd64")
		}
	}
	if err == nil {
		_, err = os.Stat(binary)
	}
	if err != nil {
		return "", problem.New(problem.Launch, "find the binary for the workers: %w", err).
			WithFix("name this release's binary for the nodes' system with -D kozo.worker.binary=FILE")
	}
	return binary, nil
}

func (a *afar) start(ctx context.Context, c *coordinator.Coordinator) (shipped map[string]string, err error) {
	j, workers := a.Request.Job, a.request.Workers
	if a.scratch, err = workdir.NewScratch("", a.entry.ID); err != nil {
		return nil, err
	}
	limits := a.limits()
	limits.Slots = cmp.Or(limits.Slots, a.request.CPUs)
	limits.Memory = cmp.Or(limits.Memory, a.request.Memory/2) // the other half is for the scripts
	config := cluster.Config{
		Brief: cluster.Brief{
			ID: a.entry.ID, Conf: j.Conf, Limits: limits, Maps: (len(a.splits) + workers - 1) / workers,
			Output: a.output.String(), Tag: a.tag, Probes: probes(a.splits),
		},
		Job: j, Workers: workers, Coordinator: c, Lend: a.Resolver.Lend, Logs: a.entry.LogsDir(),
	}
	files := worker.Files(j, c)
	if config.Bundle, err = workdir.NewBundle(ctx, a.Resolver, a.scratch, files); err != nil {
		return nil, err
	}
	if config.Grant, err = a.Resolver.Lend(ctx); err != nil { // again, for the stores of the shipped files
		return nil, err
	}
	c.Tell(event.Launched{Time: time.Now(), Engine: a.request.Engine, Workers: workers})
	a.stopHub, err = cluster.Start(config, a.run)
	return workdir.Sources(files), err
}

// probes picks a piece of input from each of the first folders.
func probes(splits []split.Split) (pieces []split.Piece) {
	folders := map[string]bool{}
	for _, s := range splits {
		if folder := path.Dir(s.Pieces[0].URI); !folders[folder] && len(pieces) < maxProbes {
			folders[folder], pieces = true, append(pieces, s.Pieces[0])
		}
	}
	return pieces
}

// quiesce has nothing to do: what workers write stays in their drafts.
func (a *afar) quiesce() {}

func (a *afar) stop() {
	if a.stopHub != nil {
		a.stopHub()
	}
	if a.scratch == nil {
		return
	}
	if err := a.scratch.Remove(); err != nil {
		a.warn("the scratch folder is left for the next job to remove", err)
	}
}

// Work is the whole life of a worker on a cluster, which was started with a key or with a ticket file. It returns an
// error if another worker should take its place.
func Work(key, ticket string) error {
	ctx, stop := untilSignal("the worker")
	defer stop()
	connect := func() (io.ReadWriter, error) { return cluster.OnStdio(key) }
	if ticket != "" {
		connect = func() (io.ReadWriter, error) { return cluster.Dial(ctx, ticket) }
	}
	conn, err := connect()
	if err == nil {
		err = cluster.Work(ctx, conn)
	}
	if errors.Is(err, cluster.ErrNoHub) { // the job has probably ended while this worker was queued
		fmt.Fprintln(os.Stderr, "kozo:", err)
		return nil
	}
	return err
}
