package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/problem"
	"kozo/internal/store"
)

// transient reports whether err is anything but a verdict. The library flattens most network errors to text.
func transient(err error) bool {
	if exception, ok := errors.AsType[javaException](err); ok {
		return className(exception) == "RetriableException"
	}
	if _, ok := errors.AsType[*problem.Error](err); ok {
		return false
	}
	return !slices.ContainsFunc(
		[]error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, store.ErrIsDir, store.ErrNotDir},
		func(verdict error) bool { return errors.Is(err, verdict) })
}

func (s *Store) unreachable(err error) error {
	failure := problem.New(problem.Failure, "gave up on HDFS at %s: %w", strings.Join(s.client.Addresses, " and "), cause(err))
	switch {
	case s.answered.Load():
		return failure.WithFix("Check the NameNodes and DataNodes: hdfs dfsadmin -report")
	case s.kerberos || s.borrowed.Load() != nil:
		return failure.WithFix("Check that a NameNode is active there.")
	}
	return failure.WithFix("Check that this is the RPC address of an active NameNode. " +
		"If the cluster uses Kerberos, set HADOOP_CONF_DIR to its configuration.")
}

// javaException is an error that a server threw.
type javaException interface {
	error
	gohdfs.Error
}

func className(exception javaException) string {
	return exception.Exception()[strings.LastIndexByte(exception.Exception(), '.')+1:]
}

// cause strips the library's own mention of the path, and puts a Java exception into words.
func cause(err error) error {
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost layer is to go
		err = inner.Err
	}
	exception, ok := errors.AsType[javaException](err)
	if !ok {
		return err
	}
	switch className(exception) {
	case "FileNotFoundException":
		return syscall.ENOENT
	case "ParentNotDirectoryException":
		return store.ErrNotDir
	case "AccessControlException":
		return syscall.EACCES
	}
	message, _, _ := strings.Cut(exception.Message(), "\n")
	return fmt.Errorf("%s: %s", className(exception), message)
}

// failed is the form in which every error leaves the package. It is nil if err is.
func failed(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: cause(err)}
}
