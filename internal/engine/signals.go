package engine

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// echoTime is how long a signal is taken for an echo of the first: timeout and a closing terminal each send two.
const echoTime = time.Second

// untilSignal returns a context that ends at the first request to stop. A later one ends the process at once.
func untilSignal(what string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(stops, syscall.SIGHUP)
	}
	// A reader of the log that goes away is no reason to lose the job. Ignoring the signal would pass that on to scripts.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case received := <-stops:
			time.AfterFunc(echoTime, func() { signal.Stop(stops) })
			cancel(fmt.Errorf("%s was stopped by %s", what, unix.SignalName(received.(syscall.Signal))))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
