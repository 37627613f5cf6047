package cluster

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"kozo/internal/event"
	"kozo/internal/mailbox"
	"kozo/internal/store/resolve"
	"kozo/internal/task"
)

// link is the coordinator.Remote for one worker. Its orders queue up, so that a worker that does not listen holds up
// nothing else.
type link struct {
	hub        *Hub
	name, host string
	wire       *wire[order, news]
	// end ends the link, for the first cause that it is given.
	end    context.CancelCauseFunc
	orders *mailbox.Box[order]

	mu     sync.Mutex
	ready  *ready
	latest pulse
}

func (l *link) Capacity() (slots, spare int, memory int64) {
	return l.ready.Slots, l.ready.Spare, l.ready.Memory
}

func (l *link) Start(a task.Assignment) { l.orders.Put(order{Start: &a}) }
func (l *link) Kill(slot int)           { l.orders.Put(order{Kill: []int{slot}}) }
func (l *link) Prefetch(partition int)  { l.orders.Put(order{Prefetch: []int{partition}}) }
func (l *link) Forget(partition int)    { l.orders.Put(order{Forget: []int{partition}}) }
func (l *link) Dismiss(reason string)   { l.end(verdict(reason)) }

func (l *link) Running() []task.Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest.Running
}

func (l *link) Load() (event.HostLoad, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest.Load == nil {
		return event.HostLoad{}, false
	}
	return *l.latest.Load, true
}

// speak sends the job, and then orders until ctx is done.
func (l *link) speak(ctx context.Context) error {
	h := l.hub
	var heard int
	var grant *resolve.Grant
	send := func(o order) error {
		h.mu.Lock()
		o.Peers, heard = slices.Clip(h.roster[heard:]), len(h.roster)
		if h.grant != grant {
			o.Grant, grant = h.grant, h.grant
		}
		h.mu.Unlock()
		return l.wire.send(o)
	}
	if err := send(order{Welcome: &welcome{h.config.Brief, l.name, h.secret, h.config.Bundle.Files}}); err != nil {
		return err
	}
	bundle := &bundleWriter{wire: l.wire}
	if err := h.config.Bundle.Send(bundle); bundle.broken {
		return err
	} else if err != nil {
		return verdict("read the job's files: " + err.Error())
	}
	l.orders.Put(order{Bundled: true})
	ticker := time.NewTicker(pulseInterval(h.config.Job.WorkerTimeout))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			l.orders.Put(order{})
		case <-l.orders.Filled:
		}
		for _, o := range l.orders.Take() {
			if err := send(o); err != nil {
				return err
			}
		}
	}
}

type bundleWriter struct {
	wire   *wire[order, news]
	broken bool
}

func (w *bundleWriter) Write(p []byte) (int, error) {
	err := w.wire.send(order{Bundle: p})
	w.broken = w.broken || err != nil
	return len(p), err
}

// listen acts on the worker's news until it has gone.
func (l *link) listen(ctx context.Context) error {
	c := l.hub.config.Coordinator
	for {
		n, err := l.wire.receive()
		switch {
		case err != nil:
			return err
		case n.Gone:
			return io.EOF
		case n.Refusal != nil:
			return refusal{n.Refusal}
		case n.Ready != nil:
			l.mu.Lock()
			if ctx.Err() == nil { // or else it would never be given up
				l.ready = n.Ready
				l.hub.join(l, n.Ready)
			}
			l.mu.Unlock()
			l.hub.Warn(nil)
		case n.Pulse != nil:
			l.mu.Lock()
			l.latest = *n.Pulse
			l.mu.Unlock()
		case n.Notice != nil:
			n.Notice.Text = strings.ReplaceAll(n.Notice.Text, logsMark, l.hub.config.Logs)
			c.Notify(*n.Notice)
		case n.Report != nil:
			l.hub.saveLogs(n.Report)
			c.Report(n.Report.byOwnClock())
		}
	}
}

func (l *link) joined() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ready != nil
}

// refusal is a worker's reason for not joining.
type refusal struct{ *event.Failure }

func (r refusal) Error() string { return r.Summary }

// byOwnClock moves the report's times from the worker's clock to this machine's.
func (r *report) byOwnClock() task.Report {
	skew := time.Since(r.Sent)
	for _, t := range []*time.Time{&r.ScriptDone, &r.ShuffleDone, &r.SortDone} {
		if !t.IsZero() {
			*t = t.Add(skew)
		}
	}
	return r.Report
}
