package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"kozo/internal/store"
)

// pathError is an error in Hadoop's form.
type pathError struct {
	name string
	err  error
}

func (e pathError) Unwrap() error { return e.err }

func (e pathError) Error() string {
	reason := e.err.Error()
	errno, isErrno := errors.AsType[syscall.Errno](e.err)
	switch {
	case errors.Is(e.err, store.ErrNotEmpty):
		reason = "Directory is not empty"
	case errors.Is(e.err, store.ErrNotDir):
		reason = "Is not a directory"
	case errors.Is(e.err, fs.ErrNotExist):
		reason = "No such file or directory"
	case errors.Is(e.err, fs.ErrExist):
		reason = "File exists"
	case isErrno && isPlain(e.err):
		reason = strings.ToUpper(errno.Error()[:1]) + errno.Error()[1:]
	}
	return fmt.Sprintf("`%s': %s", e.name, reason)
}

// isPlain reports whether err says no more than an errno and the path that it is about.
func isPlain(err error) bool {
	switch e := err.(type) { //nolint:errorlint // a wrapped error says more
	case *fs.PathError:
		return isPlain(e.Err)
	case *os.LinkError:
		return isPlain(e.Err)
	case syscall.Errno:
		return true
	}
	return false
}

// wrap says which path an error is about, unless it is nil or says so already.
func (it item) wrap(err error) error {
	if _, ok := errors.AsType[pathError](err); ok || err == nil {
		return err
	}
	return pathError{it.name, err}
}
