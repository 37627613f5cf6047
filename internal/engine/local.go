package engine

import (
	"context"
	"os"
	"time"

	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/preflight"
	"kozo/internal/reaper"
	"kozo/internal/worker"
)

// here runs a job's tasks in this process.
type here struct {
	*submission
	killStrays func()
	worker     *worker.Worker
}

func newHere(s *submission) *here { return &here{submission: s, killStrays: reaper.Watch()} }

func (h *here) prepare(context.Context, *coordinator.Plan) error { return nil }

func (h *here) start(ctx context.Context, c *coordinator.Coordinator) (shipped map[string]string, err error) {
	j := h.Request.Job
	h.worker, err = worker.New(ctx, worker.Config{
		ID: h.entry.ID, Job: j, Limits: h.limits(), Maps: len(h.splits), Files: worker.Files(j, c),
		Resolver: h.Resolver, Drafts: h.staging, LogDir: h.entry.LogDir, Uplink: c,
	})
	if err != nil {
		return nil, err
	}
	folder, env, err := h.worker.Sample()
	if err != nil {
		return nil, err
	}
	if err := preflight.Check(j, folder, env, len(h.splits)); err != nil {
		return nil, err
	}
	c.Tell(event.Launched{Time: time.Now(), Workers: 1})
	host, _ := os.Hostname() // the history does without one
	c.Join(coordinator.Identity{Name: "local", Host: host}, h.worker)
	return folder.Sources(), nil
}

func (h *here) quiesce() { h.killStrays() }

func (h *here) stop() error {
	h.killStrays() // none may write to the scratch folder while it is removed
	if h.worker == nil {
		return nil
	}
	return h.worker.Close()
}
