package fsshell

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"kozo/internal/progress"
	"kozo/internal/show"
)

// meter shows the progress of a copy that takes a while. A nil meter shows nothing.
type meter struct {
	totalFiles, totalBytes int64
	files, bytes           atomic.Int64
	done                   chan struct{}
	printer                sync.WaitGroup
}

// startMeter returns nil unless standard error is a terminal. Where it may not redraw a line, as on the Hadoop face,
// it logs one less and less often.
func (sh *shell) startMeter(sources []item) *meter {
	stderr, ok := sh.Stderr.(*os.File)
	if !ok || !term.IsTerminal(int(stderr.Fd())) {
		return nil
	}
	m := &meter{totalFiles: int64(len(sources)), done: make(chan struct{})}
	for _, src := range sources {
		m.totalBytes += src.info.Size
	}
	interval, tell := time.Second, func(line string) { sh.Log("INFO", line) }
	redraws := sh.Native && progress.MayRedraw(stderr)
	if redraws {
		interval, tell = time.Second/5, func(line string) { fmt.Fprintf(sh.Stderr, "\r%s\x1b[K", line) }
	}
	m.printer.Go(func() {
		start, shown := time.Now(), false
		for {
			select {
			case <-time.After(interval):
				tell(m.line(time.Since(start)))
				if shown = true; !redraws {
					interval = min(2*interval, 10*time.Second)
				}
			case <-m.done:
				if shown && redraws {
					fmt.Fprint(sh.Stderr, "\r\x1b[K")
				}
				return
			}
		}
	})
	return m
}

func (m *meter) line(elapsed time.Duration) string {
	bytes := m.bytes.Load()
	rate := float64(bytes) / elapsed.Seconds()
	if bytes == 0 || bytes > m.totalBytes { // a pipe has no size
		return fmt.Sprintf("%d/%d files, %s, %s/s", m.files.Load(), m.totalFiles, show.Bytes(bytes), show.Bytes(int64(rate)))
	}
	left := time.Duration(float64(m.totalBytes-bytes)/rate) * time.Second
	return fmt.Sprintf("%d%%: %d/%d files, %s of %s, %s/s, %s left", 100*bytes/m.totalBytes,
		m.files.Load(), m.totalFiles, show.Bytes(bytes), show.Bytes(m.totalBytes), show.Bytes(int64(rate)), left)
}

func (m *meter) addBytes(n int64) {
	if m != nil {
		m.bytes.Add(n)
	}
}

func (m *meter) addFile() {
	if m != nil {
		m.files.Add(1)
	}
}

func (m *meter) stop() {
	if m != nil {
		close(m.done)
		m.printer.Wait()
	}
}
