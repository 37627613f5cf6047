package problem

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// StatusReaderLeft is what a shell reports for a program that SIGPIPE has ended.
const StatusReaderLeft = 128 + int(syscall.SIGPIPE)

// ReaderLeft reports whether err says that stdout is a closed pipe, which is nothing to tell the user.
func ReaderLeft(err error) bool {
	failed, ok := errors.AsType[*fs.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && errors.Is(failed, syscall.EPIPE)
}
