// Package remote holds what the clients of other machines share: connections that cannot hang, and pauses between tries.
package remote

import (
	"context"
	"math/rand/v2"
	"net"
	"time"
)

// Watch returns a connection whose reads and writes fail once nothing has moved, either way, for the limit.
func Watch(conn net.Conn, limit time.Duration) net.Conn { return &watched{conn, limit} }

type watched struct {
	net.Conn
	limit time.Duration
}

func (c *watched) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

// Write goes piece by piece, so that a slow link is not taken for a dead one.
func (c *watched) Write(p []byte) (written int, err error) {
	const piece = 256 << 10
	for written < len(p) && err == nil {
		if err = c.SetDeadline(time.Now().Add(c.limit)); err == nil {
			var n int
			n, err = c.Conn.Write(p[written:min(len(p), written+piece)])
			written += n
		}
	}
	return written, err
}

// Backoff is the pause after so many failures in a row: about 50 ms after the first, doubling up to about 10 s.
func Backoff(failures int) time.Duration {
	pause := 25 * time.Millisecond << min(failures, 9)
	return pause/2 + rand.N(pause/2)
}

// Sleep waits for d, or until ctx is done.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
