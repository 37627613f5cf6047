// Package problem is the error that a user can act on: what is wrong, and how to fix it.
package problem

import (
	"errors"
	"fmt"
)

// Kind says at which step Hadoop would meet the problem. The Hadoop face picks its exit status from it.
type Kind int

const (
	// Failure is a job that cannot succeed, whether that shows before or during the run.
	Failure Kind = iota
	// Usage is a command line that does not describe a job.
	Usage
	// Launch is a job that Hadoop refuses at submission, such as one whose input is missing.
	Launch
)

// Error is a cause with its fix.
type Error struct {
	Kind Kind
	Err  error
	// Fix is a sentence or a command, and may be empty.
	Fix string
}

// New formats a cause as fmt.Errorf does.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// WithFix sets the fix and returns e.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// KindOf returns the kind of the problem in err's chain, or Failure if there is none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Failure
}

// FixOf returns the outermost fix in err's chain, so a problem that gives none keeps that of its cause.
func FixOf(err error) string {
	e, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return ""
	case e.Fix == "":
		return FixOf(e.Err)
	}
	return e.Fix
}
