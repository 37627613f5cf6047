// Package home is kozo's data directory and the registry of jobs in it.
//
//	jobs/<id>/          the job's history, its spec and its attempts' logs
//	jobs/<id>.lock      locked while the job's process lives
//	jobs/<id>.<n>MiB    what the lock file becomes when a job of 1 MiB or more has ended
//
// The lock is taken before the folder is made, so a folder with no held lock beside it is never a job that is just
// starting. Sizes are in names so that pruning learns all it needs from one listing.
package home

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"kozo/internal/problem"
)

// Dir returns the data directory's absolute path. If it is missing, Dir makes it, private to the user.
func Dir() (string, error) {
	dir, err := locate()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", unusable(err)
	}
	return dir, nil
}

func locate() (string, error) {
	if dir := os.Getenv("KOZO_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "kozo"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", unusable(err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Abs(filepath.Join(user, "Library", "Application Support", "kozo"))
	}
	return filepath.Abs(filepath.Join(user, ".local", "share", "kozo"))
}

func jobsDir() (string, error) {
	dir, err := locate()
	if err != nil {
		return "", fmt.Errorf("find jobs: %w", err)
	}
	return filepath.Join(dir, "jobs"), nil
}

func unusable(err error) error {
	return problem.New(problem.Failure, "cannot use the data directory: %w", err).
		WithFix("set KOZO_HOME to a folder that you can write to")
}
