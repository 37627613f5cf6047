package fsshell

import (
	"bytes"
	"io"
	"iter"

	"kozo/internal/store/resolve"
)

const (
	// parallelFiles is how many files are read or copied at once. Small files spend their time waiting for a server.
	parallelFiles = 16
	// maxParallelFiles bounds what -t may ask for.
	maxParallelFiles = 256
	// smallFile is the size up to which a file is fetched ahead of its turn.
	smallFile = 1 << 20
)

// readAhead yields each item, in order, with a function that writes its bytes. Meanwhile it fetches the small remote
// files that come next.
func (sh *shell) readAhead(items []item, m *meter) iter.Seq2[item, func(io.Writer) error] {
	return func(yield func(item, func(io.Writer) error) bool) {
		var queue []func(io.Writer) error
		for i, it := range items {
			for len(queue) < parallelFiles && i+len(queue) < len(items) {
				queue = append(queue, sh.fetch(items[i+len(queue)], m))
			}
			if !yield(it, queue[0]) {
				return
			}
			queue = queue[1:]
		}
	}
}

func (sh *shell) fetch(it item, m *meter) func(io.Writer) error {
	direct := func(w io.Writer) error { return sh.copyFrom(it, w, m) }
	if !it.exists || it.info.Size > smallFile || it.IsLocal() || resolve.IsEmbedded(it.Location) {
		return direct
	}
	var content bytes.Buffer
	done := make(chan error, 1)
	go func() { done <- direct(&content) }()
	return func(w io.Writer) error {
		if err := <-done; err != nil {
			return err
		}
		_, err := content.WriteTo(w)
		return err
	}
}
