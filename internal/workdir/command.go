package workdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Command finds the program of a command as Hadoop does: an absolute name stands, and any other, with or without a
// slash, is looked for in the working folder and then along path, a list like $PATH. The program's absolute name
// replaces the first word. Where Hadoop would stop at a file on the path that cannot be executed, the search goes on.
// The error is an *fs.PathError that matches fs.ErrNotExist or fs.ErrPermission.
func (f *Folder) Command(args []string, path string) (program string, argv []string, err error) {
	if len(args) == 0 {
		return "", nil, errors.New("the command is empty")
	}
	if filepath.IsAbs(args[0]) {
		return args[0], args, nil
	}
	missing := &fs.PathError{Op: "find program", Path: args[0], Err: unix.ENOENT}
	for dir := range strings.SplitSeq(".:"+path, ":") {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(f.Dir, dir)
		}
		program = filepath.Join(dir, args[0])
		if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := unix.Access(program, unix.X_OK); err != nil {
			missing.Path, missing.Err = program, err
			continue
		}
		return program, slices.Concat([]string{program}, args[1:]), nil
	}
	return "", nil, missing
}

// SearchPath is the path on which to find the program of a script with the given environment. Hadoop searches its own
// PATH, whatever -cmdenv says. The script's PATH comes after that, so it only finds what Hadoop would not have.
func SearchPath(env []string) string {
	own := os.Getenv("PATH")
	for _, pair := range slices.Backward(env) {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			return own + ":" + path
		}
	}
	return own
}

// Sources has the local path of each file that was shipped, by its name in the folder. Do not change it.
func (f *Folder) Sources() map[string]string { return f.cache.sources }
