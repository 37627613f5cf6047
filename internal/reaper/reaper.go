// Package reaper sees to it that no script, and no child of one, outlives its job.
//
// Each script leads a process group, which is killed when its attempt ends. Two things escape that:
//
//   - This process may be killed outright. So a watcher, /bin/sh in a session of its own, blocks on a pipe that only
//     this process can write to. When the pipe ends, it kills the groups listed in a table that the two share.
//   - A child may leave its group. So on Linux this process takes a mark that its descendants inherit (see takeMark), and
//     whatever bears the mark is killed at the end, by this process or else by the watcher. This process also adopts
//     its orphaned descendants: if it has none at the end, as is usual, there is nothing to search for.
//
// All of that is state of the whole process. While it watches, a child that it starts by other means than Start must
// stay in its process group, and be waited for without delay.
package reaper

import (
	"sync"
	"time"
)

// collectInterval is the time between collections of the orphans that have died.
const collectInterval = 200 * time.Millisecond

var watch struct {
	// RWMutex is held for reading from a script's fork until its group is listed.
	sync.RWMutex
	users int
	// watcher and mark are set while there are users. watcher waits until that process runs, and is nil if it cannot.
	watcher func() *watcher
	mark    uint64
	done    chan struct{}
}

// Watch begins to guard the scripts that Start starts, and returns at once. Calls may overlap. The last of them to be
// stopped kills all that the scripts left running. Calling stop again does nothing.
func Watch() (stop func()) {
	watch.Lock()
	defer watch.Unlock()
	if watch.users++; watch.users == 1 {
		mark := takeMark()
		watch.mark, watch.done = mark, make(chan struct{})
		watch.watcher = sync.OnceValue(func() *watcher { return startWatcher(mark) })
		go collect(watch.watcher, watch.done)
	}
	return sync.OnceFunc(func() {
		watch.Lock()
		defer watch.Unlock()
		if watch.users--; watch.users > 0 {
			return
		}
		close(watch.done)
		watch.watcher().dismiss()
		killStrays(watch.mark)
		watch.watcher = nil
	})
}

// collect starts the watcher, and then keeps dead orphans from filling the process table.
func collect(watcher func() *watcher, done <-chan struct{}) {
	watcher()
	ticker := time.NewTicker(collectInterval)
	defer ticker.Stop()
	var dead orphans
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			watch.Lock()
			if watch.users > 0 {
				dead.collect()
			}
			watch.Unlock()
		}
	}
}
