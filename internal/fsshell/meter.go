package fsshell

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// meter shows the progress of a copy that takes a while. A nil meter shows nothing.
type meter struct {
	totalFiles, totalBytes int64
	files, bytes           atomic.Int64
	done                   chan struct{}
	printer                sync.WaitGroup
}

// startMeter returns nil unless standard error is a terminal. The Hadoop face never redraws, so it gets a log line
// now and then.
func (sh *shell) startMeter(sources []item) *meter {
	if f, ok := sh.Stderr.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	m := &meter{totalFiles: int64(len(sources)), done: make(chan struct{})}
	for _, src := range sources {
		m.totalBytes += src.info.Size
	}
	interval, show := time.Second, func(line string) { sh.Log("INFO", line) }
	if sh.Native && os.Getenv("NO_COLOR") == "" {
		interval, show = time.Second/5, func(line string) { fmt.Fprintf(sh.Stderr, "\r%s\x1b[K", line) }
	}
	m.printer.Go(func() {
		start, shown := time.Now(), false
		for {
			select {
			case <-time.After(interval):
				show(m.line(time.Since(start)))
				if shown = true; !sh.Native {
					interval = min(2*interval, 10*time.Second)
				}
			case <-m.done:
				if shown && sh.Native {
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
		return fmt.Sprintf("%d/%d files, %sB, %sB/s", m.files.Load(), m.totalFiles, humanSize(bytes), humanSize(int64(rate)))
	}
	left := time.Duration(float64(m.totalBytes-bytes)/rate) * time.Second
	return fmt.Sprintf("%d%%: %d/%d files, %sB of %sB, %sB/s, %s left", 100*bytes/m.totalBytes,
		m.files.Load(), m.totalFiles, humanSize(bytes), humanSize(m.totalBytes), humanSize(int64(rate)), left)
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
