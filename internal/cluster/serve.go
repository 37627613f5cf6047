package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"kozo/internal/event"
	"kozo/internal/launch"
	"kozo/internal/mailbox"
	"kozo/internal/problem"
)

const (
	// farewellTime is how long a worker gets to tidy up before its engine is told to end it.
	farewellTime = 3 * time.Second
	// lastWordsTime is how long a loss waits for the engine to say why.
	lastWordsTime = 3 * time.Second
)

// serve follows one worker from its hello until its channel is closed. open waits for the worker to start.
func (h *Hub) serve(channel launch.Channel, open func() (io.ReadWriter, error)) error {
	closed := make(chan struct{})
	closeChannel := sync.OnceFunc(func() {
		go func() {
			channel.Close()
			close(closed)
		}()
	})
	defer context.AfterFunc(h.launching, closeChannel)()
	name := launcherLog
	defer func() {
		closeChannel()
		<-closed
		h.saveStderr(name, channel.Stderr())
	}()

	l, err := h.greet(open, closeChannel)
	if err == nil {
		name = l.name
		err = l.run()
	}
	if h.ending.Err() != nil {
		<-h.launching.Done() // or the launcher would fill the seat again
		return nil
	}
	closeChannel()
	if refused, ok := errors.AsType[refusal](err); ok {
		reason := &problem.Error{Kind: problem.Launch, Err: refused, Fix: refused.Fix}
		h.refuse(reason)
		h.Warn(reason)
		return fmt.Errorf("%w: %w", launch.ErrUnfit, refused)
	}
	if l == nil || !l.joined() {
		<-closed
		err = fmt.Errorf("%w: %s", launch.ErrUnfit, lastWords(channel, err))
		h.Warn(err)
		return err
	}
	reason := err.Error()
	if hungUp(err) {
		select {
		case <-closed:
		case <-time.After(lastWordsTime):
		}
		reason = lastWords(channel, err)
	}
	h.lose(l.name, reason)
	return fmt.Errorf("%s on %s: %s", l.name, l.host, reason)
}

// hungUp reports whether err is only the channel's end, which explains nothing.
func hungUp(err error) bool {
	_, own := errors.AsType[verdict](err)
	return !own
}

// lastWords is the end of a channel's stderr, which says why it ended better than err does.
func lastWords(channel launch.Channel, err error) string {
	const shown = 3
	lines := strings.FieldsFunc(channel.Stderr(), func(r rune) bool { return r == '\n' })
	switch {
	case len(lines) > 0 && hungUp(err):
		return strings.Join(lines[max(len(lines)-shown, 0):], "; ")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "its process ended"
	}
	return err.Error()
}

// greet waits for a worker's hello, and returns its link, which the caller runs.
func (h *Hub) greet(open func() (io.ReadWriter, error), hangUp func()) (*link, error) {
	conn, err := open()
	if err != nil {
		return nil, err
	}
	l := &link{hub: h, wire: newWire[order, news](conn), orders: mailbox.New[order]()}
	limit := time.AfterFunc(greetingTime, hangUp)
	first, err := l.wire.receive()
	if !limit.Stop() {
		return nil, verdict("it started, and then was silent for " + greetingTime.String())
	}
	if err != nil {
		return nil, err
	}
	if first.Hello == nil || first.Hello.Version != version() {
		_ = l.wire.send(order{Farewell: true}) // it ends with its channel in any case
		return nil, refusal{&event.Failure{
			Summary: "the workers' binary is another version of kozo than this one, " + version(),
			Fix:     "name the Linux binary of the same release with -D kozo.worker.binary=FILE",
		}}
	}
	var admitted bool
	if l.name, admitted = h.admit(); !admitted {
		return nil, errors.Join(errFarewell, l.wire.send(order{Farewell: true}))
	}
	l.host = first.Hello.Host
	return l, nil
}

// run returns why the worker is gone. Its goroutines end when the channel is closed.
func (l *link) run() error {
	h := l.hub
	defer h.links.Done()
	ctx, end := context.WithCancelCause(context.Background())
	l.end = end
	go func() { end(l.listen(ctx)) }()
	go func() {
		if err := l.speak(ctx); err != nil {
			time.AfterFunc(lastWordsTime, func() { end(err) }) // its refusal may still be on the way
		}
	}()
	go l.wire.watch(ctx, h.config.Job.WorkerTimeout, func(err error) { end(verdict(err.Error())) })
	select {
	case <-ctx.Done():
	case <-h.ending.Done():
		l.orders.Put(order{Farewell: true})
		defer time.AfterFunc(farewellTime, func() { end(nil) }).Stop()
		<-ctx.Done()
	}
	return context.Cause(ctx)
}

// verdict is the hub's own reason for ending a link.
type verdict string

func (v verdict) Error() string { return string(v) }
