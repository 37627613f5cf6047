//go:build !linux || portable

package script

// backlog does not look: a pipe that cannot be enlarged hides less of a script's reading than Hadoop's buffers do.
func (*Stdin) backlog() int { return 0 }
