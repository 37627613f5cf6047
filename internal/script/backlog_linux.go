//go:build linux && !portable

package script

import "golang.org/x/sys/unix"

// backlog is how many bytes wait in the pipe for the script.
func (s *Stdin) backlog() int {
	waiting, _ := unix.IoctlGetInt(s.readEnd, unix.TIOCINQ) // cannot fail on an open pipe
	return waiting
}
