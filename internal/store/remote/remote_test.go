package remote

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatchTellsSlowFromSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		conn := Watch(near, time.Minute)
		const pieces, size = 8, 256 << 10
		go func() {
			for range pieces {
				time.Sleep(50 * time.Second)
				_, _ = io.CopyN(io.Discard, far, size)
			}
		}()
		// As in HTTP, a read waits all the while that the request is sent.
		waited := make(chan error)
		go func() {
			_, err := conn.Read(make([]byte, 1))
			waited <- err
		}()
		if _, err := conn.Write(make([]byte, pieces*size)); err != nil {
			t.Errorf("a slow write failed: %v", err)
		}
		sent := time.Now()
		if err := <-waited; !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(sent) == 0 || time.Since(sent) > time.Minute {
			t.Errorf("the read ended %v after the write, with %v", time.Since(sent), err)
		}
	})
}
