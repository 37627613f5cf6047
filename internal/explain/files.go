package explain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kozo/internal/show"
	"kozo/internal/workdir"
)

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func inside(dir, path string) bool { return dir != "" && strings.HasPrefix(path, dir+"/") }

// from does not clean the path, since ".." after a link is not the folder before it.
func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

func (f Facts) inWorkDir(name string) string { return from(f.WorkDir, name) }

// relative takes our own folder out of a path, since the user has never heard of it.
func (f Facts) relative(path string) string {
	if inside(f.WorkDir, path) {
		return filepath.Clean(path[len(f.WorkDir)+1:])
	}
	return path
}

// original names the user's own file for a shell command: never the task's copy.
func (f Facts) original(path string) string {
	name := f.relative(path)
	if source := f.Sources[name]; source != "" {
		name = source
	}
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return show.Command(name)
}

// missingFile explains a file that is known to be missing.
func (f Facts) missingFile(name string) finding {
	if d := cutAtSpace(f); d.found() {
		return d
	}
	name = f.relative(name)
	if d := f.unshipped(name); d.found() {
		return d
	}
	if strings.HasPrefix(name, "~") || strings.Contains(name, "$") {
		return because("%s does not exist: no shell expands the ~ or $ in it", shown(name)).so("write the path in full")
	}
	if filepath.IsAbs(name) {
		return because("%s does not exist", shown(name)).so("correct the path, or ship the file with -file and use its base name")
	}
	return because("%s is not in the task's working folder", shown(name)).so("check the name, and ship the file with -file")
}

// unshipped explains a relative name that would have worked in the caller's folder, or without its folders.
func (f Facts) unshipped(name string) finding {
	if filepath.IsAbs(name) || f.WorkDir == "" || exists(f.inWorkDir(name)) {
		return finding{}
	}
	name = filepath.Clean(name)
	base := filepath.Base(name)
	if base != name && base != ".." && exists(f.inWorkDir(base)) {
		return because("%s is not in the task's working folder: a shipped file arrives without its folders", shown(name)).
			so("call it %s", shown(base))
	}
	info, err := os.Stat(from(f.CallerDir, name))
	if f.CallerDir == "" || err != nil {
		return finding{}
	}
	d := because("%s is in your folder but was not shipped to the task", shown(name))
	top, _, nested := strings.Cut(name, "/")
	switch {
	case top == "..":
		return because("%s is outside your folder, and tasks run in folders of their own", shown(name)).
			so("add -file %s and call it %s", show.Command(name), shown(base))
	case f.Isolated:
		d.cause += ", because of --isolate"
	case info.Size() > workdir.MaxDiscoveredBytes:
		d.cause += ", because at " + show.Bytes(info.Size()) + " it is too large to be shipped unasked"
	}
	if nested || info.IsDir() {
		return d.so("ship the whole folder with -files %s, which goes before the other options and takes a list", show.Command(top))
	}
	return d.so("add -file %s", show.Command(name))
}

// cutAtSpace finds neighbouring words of the command that together are one file's name.
func cutAtSpace(f Facts) finding {
	for i := range min(len(f.Args), 4) {
		for j := i + 2; j <= min(len(f.Args), i+6); j++ {
			name := strings.Join(f.Args[i:j], " ")
			if exists(f.inWorkDir(name)) || f.CallerDir != "" && exists(from(f.CallerDir, name)) {
				return because("the command was cut at the space in %q", name).
					so("quote the path inside the command: %s", f.withCommand(strings.Replace(f.command(), name, `"`+name+`"`, 1)))
			}
		}
	}
	return finding{}
}
