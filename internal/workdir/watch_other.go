//go:build !linux || portable

package workdir

// A watcher here knows nothing, so Reset looks at every file.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(string, *node) {}

func (*watcher) touched() (dirs map[*node]bool, known bool) { return nil, false }

func (*watcher) close() {}
