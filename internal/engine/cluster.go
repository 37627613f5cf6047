package engine

import (
	"cmp"
	"context"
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
	if a.request.Binary, err = workerBinary(j.WorkerBinary); err != nil {
		return err
	}
	// An input or an output that workers cannot reach is a refusal, so that is found before the job is registered.
	if _, err := a.Resolver.Lend(ctx); err != nil {
		return err
	}
	if a.run, err = launcherFor(a.request.Engine)(ctx, &a.request); err != nil {
		return err
	}
	plan.Workers, plan.Hosts, plan.Received = a.request.Workers, split.Hosts(ctx, a.Resolver, a.splits), a.staging.Received
	return nil
}

// workerBinary finds the program to ship: the one named, or else this one, or off Linux the one installed beside it.
func workerBinary(named string) (binary string, err error) {
	if binary = named; named == "" {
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
		if folder := path.Dir(s.Pieces[0].URI); !folders[folder] {
			folders[folder], pieces = true, append(pieces, s.Pieces[0])
		}
		if len(pieces) == maxProbes {
			break
		}
	}
	return pieces
}

// quiesce has nothing to do: what workers write stays in their drafts.
func (a *afar) quiesce() {}

func (a *afar) stop() error {
	if a.stopHub != nil {
		a.stopHub()
	}
	if a.scratch == nil {
		return nil
	}
	return a.scratch.Remove()
}
