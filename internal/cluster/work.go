package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kozo/internal/event"
	"kozo/internal/exchange"
	"kozo/internal/job"
	"kozo/internal/mailbox"
	"kozo/internal/problem"
	"kozo/internal/store/resolve"
	"kozo/internal/task"
	"kozo/internal/worker"
)

// ErrNoHub matches the error of a worker that never reached its coordinator.
var ErrNoHub = errors.New("the coordinator cannot be reached")

var errFarewell = errors.New("the job has ended")

// node is a worker's end of its link, and the worker.Uplink.
type node struct {
	*welcome
	job      *job.Job
	wire     *wire[news, order]
	resolver *resolve.Resolver
	// logs holds the attempts' log folders until they are sent.
	logs string
	// receipts has, by attempt, what the store has handed over and no report has yet passed on.
	receipts sync.Map
	// topics are those of the notices sent so far.
	topics sync.Map
	outbox *mailbox.Box[news]

	// mu is held while an order is obeyed. worker is set while orders may be, and early has the peers met before.
	mu       sync.Mutex
	early    []exchange.Peer
	exchange *exchange.Exchange
	worker   atomic.Pointer[worker.Worker]
}

// Work runs tasks for the hub on conn until the job ends, the hub is lost or ctx is done, and then leaves nothing
// behind. It returns an error if another worker should take its place. conn may still be being read.
func Work(ctx context.Context, conn io.ReadWriter) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	n := &node{wire: newWire[news, order](conn), outbox: mailbox.New[news]()}
	bundle, bundled := io.Pipe()
	defer context.AfterFunc(ctx, func() { bundle.CloseWithError(context.Cause(ctx)) })()
	welcomed := make(chan struct{})
	host, _ := os.Hostname() // the job does without one
	go func() { end(n.listen(host, welcomed, bundled)) }()
	select {
	case <-welcomed:
	case <-ctx.Done():
		return outcome(ctx)
	case <-time.After(greetingTime):
		return ErrNoHub
	}
	defer n.resolver.Close()
	go n.wire.watch(ctx, n.job.WorkerTimeout, func(err error) { end(fmt.Errorf("lost the coordinator: %w", err)) })
	spoken := make(chan struct{})
	go func() {
		n.speak()
		close(spoken)
	}()

	last := news{Gone: true}
	if err := n.serve(ctx, host, bundle); err != nil && ctx.Err() == nil {
		last = news{Refusal: &event.Failure{Summary: fmt.Sprintf("on %s, %v", host, err), Fix: problem.FixOf(err)}}
		end(errFarewell)
	}
	n.outbox.Put(last)
	select {
	case <-spoken:
	case <-time.After(farewellTime):
	}
	return outcome(ctx)
}

func outcome(ctx context.Context) error {
	if err := context.Cause(ctx); !errors.Is(err, errFarewell) {
		return err
	}
	return nil
}

// listen says hello, and then acts on orders until there are no more.
func (n *node) listen(host string, welcomed chan<- struct{}, bundle *io.PipeWriter) error {
	if err := n.wire.send(news{Hello: &hello{version(), host}}); err != nil {
		return fmt.Errorf("%w: %w", ErrNoHub, err)
	}
	for {
		o, err := n.wire.receive()
		switch {
		case err != nil:
			return fmt.Errorf("lost the coordinator: %w", err)
		case o.Farewell:
			return errFarewell
		case o.Welcome != nil:
			if n.job, err = job.New(o.Welcome.Conf); err != nil {
				return err
			}
			n.welcome, n.resolver = o.Welcome, resolve.Hadoop(n.job.Conf, n.job.Dir)
			n.obey(o)
			close(welcomed)
			continue
		case o.Bundle != nil:
			_, _ = bundle.Write(o.Bundle) // it fails once the worker has no use for more
		case o.Bundled:
			bundle.Close()
		}
		n.obey(o)
	}
}

func (n *node) obey(o order) {
	if o.Grant != nil {
		n.resolver.Borrow(*o.Grant)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	w := n.worker.Load()
	if n.early = append(n.early, o.Peers...); w == nil {
		return
	}
	n.exchange.Meet(n.early)
	n.early = nil
	for _, partition := range o.Prefetch {
		n.exchange.Prefetch(partition)
	}
	for _, partition := range o.Forget {
		n.exchange.Forget(partition)
	}
	for _, slot := range o.Kill {
		w.Kill(slot)
	}
	if o.Start != nil {
		w.Start(*o.Start)
	}
}

// speak sends news and pulses, up to the worker's last words.
func (n *node) speak() {
	ticker := time.NewTicker(pulseInterval(n.job.WorkerTimeout))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			n.outbox.Put(news{Pulse: n.pulse()})
		case <-n.outbox.Filled:
		}
		for _, message := range n.outbox.Take() {
			if message.Report != nil {
				message.Report.Sent = time.Now()
			}
			if n.wire.send(message) != nil || message.Gone || message.Refusal != nil {
				return
			}
		}
	}
}

func (n *node) pulse() *pulse {
	p := &pulse{}
	if w := n.worker.Load(); w != nil {
		p.Running = w.Running()
		if load, ok := w.Load(); ok {
			p.Load = &load
		}
	}
	return p
}

// Report implements worker.Uplink. It does not wait for the hub, which may never listen again.
func (n *node) Report(r task.Report) {
	if receipt, ok := n.receipts.LoadAndDelete(r.Attempt.String()); ok {
		r.Receipt = receipt.([]byte)
	}
	logs := takeLogs(n.logDir(r.Attempt))
	n.outbox.Put(news{Report: &report{Report: r, Logs: logs}})
}

// Notify implements worker.Uplink.
func (n *node) Notify(notice event.Notice) {
	if _, told := n.topics.LoadOrStore(notice.Topic, true); told && notice.Topic != "" {
		return
	}
	notice.Text = strings.ReplaceAll(notice.Text, n.logs, logsMark)
	n.outbox.Put(news{Notice: &notice})
}
