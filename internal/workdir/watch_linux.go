//go:build linux && !portable

package workdir

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// A watcher learns from inotify which folders of a large tree were touched, so that the rest need no look.
// A nil watcher, or one that met the user's limit on watches, suspects every folder.
type watcher struct {
	fd     int
	dirs   map[int32]*node
	blind  bool
	events [16 << 10]byte
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd, dirs: map[int32]*node{}}
}

func (w *watcher) add(path string, dir *node) {
	if w == nil || w.blind {
		return
	}
	// A write through mmap shows only as IN_CLOSE_WRITE.
	const changes = unix.IN_ATTRIB | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	wd, err := unix.InotifyAddWatch(w.fd, path, changes|unix.IN_DONT_FOLLOW|unix.IN_ONLYDIR)
	w.dirs[int32(wd)] = dir
	w.blind = err != nil
}

// touched returns the folders with events since the last call, and whether that list can be trusted.
func (w *watcher) touched() (dirs map[*node]bool, known bool) {
	if w == nil || w.blind {
		return nil, false
	}
	known = true
	for {
		n, err := unix.Read(w.fd, w.events[:])
		if err != nil {
			return dirs, known && errors.Is(err, unix.EAGAIN)
		}
		if dirs == nil {
			dirs = map[*node]bool{}
		}
		for event := w.events[:n]; len(event) > 0; {
			wd, mask := int32(binary.NativeEndian.Uint32(event)), binary.NativeEndian.Uint32(event[4:])
			event = event[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(event[12:]):]
			known = known && mask&unix.IN_Q_OVERFLOW == 0
			if dir := w.dirs[wd]; dir != nil {
				dirs[dir] = true
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(w.dirs, wd)
			}
		}
	}
}

func (w *watcher) close() {
	if w != nil {
		w.blind = true
		_ = unix.Close(w.fd)
	}
}
