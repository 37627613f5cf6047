package engine

import (
	"errors"
	"fmt"
	"io"
	"os"

	"kozo/internal/cluster"
)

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
