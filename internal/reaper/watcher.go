package reaper

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// watcherScript gets the pipe as stdin, the table as descriptor 3, and the mark, or 0, as its argument. It searches
// until it finds no new process, since one may fork before it is killed. The list of processes is made before grep
// starts, which bears the mark too.
const watcherScript = `read -r _
while read -r group; do [ -z "$group" ] || kill -s KILL -- "-$group"; done <&3
mark=$1 seen=" $$ " more=$1
while [ "$more" != 0 ]; do
	more=0
	set -- /proc/[0-9]*/limits
	for found in $(grep -l "^Max file locks.* $mark " "$@"); do
		found=${found#/proc/}; found=${found%/limits}
		case $seen in *" $found "*) ;; *) kill -s KILL "$found"; seen="$seen$found " more=1 ;; esac
	done
done`

// lineSize is that of a line of the table. It divides a page, so a kill never leaves a line half written.
const lineSize = 16

// watcher is the process that cleans up if this one is killed. A nil watcher does nothing.
type watcher struct {
	pid  int
	pipe *os.File

	mu sync.Mutex
	// table has a line for each of groups, which is blank where that is 0. Writing it wakes nobody.
	table  *os.File
	groups []int
}

// startWatcher returns nil where there is no /bin/sh or no room for it, which is no reason to refuse a job.
func startWatcher(mark uint64) *watcher {
	w := &watcher{}
	if err := w.start(mark); err != nil {
		w.close()
		return nil
	}
	return w
}

func (w *watcher) start(mark uint64) error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	if w.table, err = newTable(); err != nil {
		return err
	}
	end, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer end.Close()
	w.pipe = pipe
	// It holds neither the caller's folder nor its streams, and its name is not one that a kill by name would match.
	w.pid, err = syscall.ForkExec("/bin/sh", []string{"sh", "-c", watcherScript, "watcher", strconv.FormatUint(mark, 10)}, &syscall.ProcAttr{
		Dir: "/", Env: []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")},
		Files: []uintptr{end.Fd(), null.Fd(), null.Fd(), w.table.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	return err
}

// replace changes a line of the table. Replacing 0 takes a free line.
func (w *watcher) replace(old, group int) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	line := slices.Index(w.groups, old)
	if line < 0 {
		line, w.groups = len(w.groups), append(w.groups, 0)
	}
	w.groups[line] = group
	_, _ = w.table.WriteAt(fmt.Appendf(nil, "%*.0d\n", lineSize-1, group), int64(line*lineSize)) // the job matters more than its guard
}

// dismiss ends the watcher.
func (w *watcher) dismiss() {
	if w == nil {
		return
	}
	// If someone else killed it and it was buried as an orphan, its id may be another's by now.
	if pid, err := unix.Wait4(w.pid, nil, unix.WNOHANG, nil); pid == 0 && err == nil {
		_ = unix.Kill(w.pid, unix.SIGKILL)
		_, _, _ = wait(w.pid)
	}
	w.close()
}

func (w *watcher) close() {
	_ = w.pipe.Close()
	_ = w.table.Close()
}
