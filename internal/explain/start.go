package explain

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"kozo/internal/show"
)

// head returns the start of a regular file: as much as the kernel reads to choose an interpreter.
func head(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var start [256]byte
	n, _ := io.ReadFull(file, start[:])
	return string(start[:n])
}

// shebang splits a first line as Linux does: an interpreter, and all the rest as one argument.
func shebang(program string) (interpreter, argument string) {
	line, _, whole := strings.Cut(head(program), "\n")
	line, ok := strings.CutPrefix(line, "#!")
	if !ok || !whole && len(line) > 125 || strings.Contains(line, "\x00") {
		return "", ""
	}
	line = strings.Trim(line, " \t")
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return line[:i], strings.TrimLeft(line[i:], " \t")
	}
	return line, ""
}

// cannotStart finds what makes exec itself fail.
func cannotStart(f Facts) finding {
	if f.Program == "" || isAbsent(f.Program) {
		return missingProgram(f)
	}
	if info, err := os.Stat(f.Program); err == nil && info.IsDir() {
		return first(f, cutAtSpace, func(f Facts) finding {
			return because("%s is a folder, not a program", f.Args[0]).so("name the script inside it")
		})
	}
	if errors.Is(unix.Access(f.Program, unix.X_OK), fs.ErrPermission) {
		if inside(f.WorkDir, f.Program) {
			return because("the scratch folder's file system does not allow programs to run").so("choose another with --scratch")
		}
		return because("%s is not executable; only a shipped file gets the execute bit", f.Program).
			so("chmod +x %s, or ship it with -file and call it as %s", show.Command(f.Program), filepath.Base(f.Program))
	}
	interpreter, _ := shebang(f.Program)
	if interpreter == "" || !isAbsent(f.inWorkDir(interpreter)) {
		return finding{}
	}
	if strings.HasSuffix(interpreter, "\r") {
		return windowsLines(f, f.Program)
	}
	d := because("the first line of %s names the interpreter %s, which does not exist", f.Args[0], shown(interpreter))
	if filepath.Base(interpreter) == "env" {
		return d.so("start that line with #!/usr/bin/env")
	}
	return f.offerInterpreter(d, filepath.Base(interpreter))
}

func (f Facts) offerInterpreter(d finding, name string) finding {
	if other, path := f.installedAs(name); other != "" {
		return d.so("%s is installed at %s: make the first line #!/usr/bin/env %s%s", other, path, other, portingNote(name))
	}
	return d.so("install %s, or make the first line name an interpreter that is installed", shown(name))
}

func portingNote(name string) string {
	if strings.HasPrefix(name, "python2") {
		return " (Python 2 code may need porting)"
	}
	return ""
}

// installedAs finds a program on the PATH under its own name or one that it also goes by.
func (f Facts) installedAs(name string) (other, path string) {
	names := []string{name}
	switch family := family(name); family {
	case "python", "pypy":
		names = append(names, "python3", "python")
	case "node":
		names = append(names, "node", "nodejs")
	case "awk":
		names = append(names, "awk", "gawk", "mawk")
	default:
		names = append(names, family)
	}
	for _, other := range names {
		if path := f.onPath(other); path != "" {
			return other, path
		}
	}
	return "", ""
}

// family is a program's name without folder, version or dialect.
func family(program string) string {
	switch name := strings.TrimRight(filepath.Base(program), "0123456789."); name {
	case "nodejs":
		return "node"
	case "gawk", "mawk", "nawk":
		return "awk"
	default:
		return name
	}
}

// onPath searches as execvp does, but takes a file of any mode.
func (f Facts) onPath(name string) string {
	dirs, set := f.getenv("PATH")
	if !set {
		dirs = os.Getenv("PATH") + ":/bin:/usr/bin"
	}
	if strings.Contains(name, "/") {
		dirs = ""
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		if dir != "" {
			dir += "/"
		}
		if info, err := os.Stat(f.inWorkDir(dir + name)); err == nil && !info.IsDir() {
			return f.inWorkDir(dir + name)
		}
	}
	return ""
}

func missingProgram(f Facts) finding {
	name := f.Args[0]
	if pathErr, ok := errors.AsType[*fs.PathError](f.StartErr); ok && errors.Is(pathErr, fs.ErrPermission) {
		return because("%s is not executable", pathErr.Path).so("chmod +x %s", show.Command(pathErr.Path))
	}
	if d := first(f, cutAtSpace, shellFirstWord); d.found() {
		return d
	}
	if d := f.unshipped(name); d.found() {
		return d
	}
	if strings.Contains(name, "/") || filepath.Ext(family(name)) != "" {
		return f.missingFile(name)
	}
	d := because("there is no program called %s in the working folder or on the PATH", shown(name))
	if other, path := f.installedAs(name); other != "" && other != name {
		return d.so("%s is installed at %s: use %s%s", other, path, f.withCommand(strings.Replace(f.command(), name, other, 1)), portingNote(name))
	}
	return d.so("check the spelling, install it, or ship it with -file")
}

func hugeEnvironment(f Facts) finding {
	if !errors.Is(f.StartErr, syscall.E2BIG) {
		return finding{}
	}
	d := because("the environment is too large to start a program")
	if len(f.Env) > 0 {
		name, value, _ := strings.Cut(slices.MaxFunc(f.Env, func(a, b string) int { return len(a) - len(b) }), "=")
		d.cause += ": its longest variable, " + shown(name) + ", holds " + show.Bytes(int64(len(value)))
	}
	return d.so("shorten the properties that scripts see with -D stream.jobconf.truncate.limit=20000")
}

func missingLoader(f Facts) finding {
	if !errors.Is(f.StartErr, fs.ErrNotExist) || !strings.HasPrefix(head(f.Program), "\x7fELF") {
		return finding{}
	}
	return because("%s was built for another system: the dynamic loader that it names is missing", f.Args[0]).
		so("build it on this machine, or link it statically")
}
