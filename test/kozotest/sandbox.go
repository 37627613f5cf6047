package kozotest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// commandLimit turns a hang into a failure that names the command.
const commandLimit = 5 * time.Minute

// QuickJVM is options that cut the CPU time of a JVM that lives for seconds.
const QuickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-UsePerfData"

// A Sandbox is an empty working folder, and an environment that has none of the user's settings.
type Sandbox struct {
	Dir  string   // the working folder; names given to methods are relative to it
	Home string   // $KOZO_HOME, outside Dir
	Env  []string // append to it: the last value of a variable wins

	tb   testing.TB
	bins []string
}

// New returns a sandbox with kozo and its Hadoop names first on PATH. It is removed when the test ends.
func New(tb testing.TB) *Sandbox {
	tb.Helper()
	return NewWith(tb, RaceBinDir(tb))
}

// NewWith returns a sandbox with the given folders first on PATH instead, such as real Hadoop's bin.
func NewWith(tb testing.TB, bins ...string) *Sandbox {
	tb.Helper()
	root, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	folder := func(name string) string {
		path := filepath.Join(root, name)
		if err := os.Mkdir(path, 0o700); err != nil {
			tb.Fatal(err)
		}
		return path
	}
	s := &Sandbox{Dir: folder("work"), Home: folder("kozo"), tb: tb, bins: bins}
	s.Env = []string{
		"PATH=" + strings.Join(append(slices.Clone(bins), os.Getenv("PATH")), string(filepath.ListSeparator)),
		"HOME=" + folder("home"),
		"TMPDIR=" + folder("tmp"),
		"KOZO_HOME=" + s.Home,
		"HADOOP_CONF_DIR=" + folder("conf"), // empty, to hide /etc/hadoop/conf
		"USER=" + os.Getenv("USER"),
		"LC_ALL=C.UTF-8",
		"AWS_EC2_METADATA_DISABLED=true",
	}
	if raceEnabled {
		s.Env = append(s.Env, raceOptions(workDir))
	}
	return s
}

// Command prepares a program, such as "kozo", "hadoop" or "bash", to run in the sandbox.
// It is killed when the test ends.
func (s *Sandbox) Command(name string, args ...string) *exec.Cmd {
	for _, bin := range s.bins {
		if path, err := exec.LookPath(filepath.Join(bin, name)); err == nil {
			name = path
			break
		}
	}
	ctx, cancel := context.WithTimeout(s.tb.Context(), commandLimit)
	s.tb.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Dir, slices.Clone(s.Env), Patience/4
	return cmd
}

// Run runs a program to its end. A status other than 0 is a result; death by a signal fails the test.
func (s *Sandbox) Run(name string, args ...string) Result {
	s.tb.Helper()
	var stdout, stderr strings.Builder
	cmd := s.Command(name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		s.tb.Fatalf("%s: %v\n%s", CommandLine(name, args...), err, &stderr)
	}
	return Result{Status: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// MustRun is Run, and fails the test unless the status is 0.
func (s *Sandbox) MustRun(name string, args ...string) Result {
	s.tb.Helper()
	r := s.Run(name, args...)
	if r.Status != 0 {
		s.tb.Fatalf("%s: exit %d\n%s%s", CommandLine(name, args...), r.Status, r.Stdout, r.Stderr)
	}
	return r
}

// Path returns the absolute path of a name in the working folder.
func (s *Sandbox) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write makes a file and the folders above it.
func (s *Sandbox) Write(name, content string) {
	s.tb.Helper()
	s.write(name, content, 0o644)
}

// Script makes an executable shell script of the given lines.
func (s *Sandbox) Script(name string, lines ...string) {
	s.tb.Helper()
	// A parallel test that forked now would inherit the open file, and running it would fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	s.write(name, "#!/bin/sh\n"+strings.Join(lines, "\n")+"\n", 0o755)
}

// Copy puts a tree of files, which may be scripts, in a folder.
func (s *Sandbox) Copy(dir string, files fs.FS) {
	s.tb.Helper()
	syscall.ForkLock.RLock() // as in Script
	defer syscall.ForkLock.RUnlock()
	if err := os.CopyFS(s.Path(dir), files); err != nil {
		s.tb.Fatal(err)
	}
}

func (s *Sandbox) write(name, content string, mode fs.FileMode) {
	s.tb.Helper()
	path := s.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode)); err != nil {
		s.tb.Fatal(err)
	}
}

// Read returns a file's content.
func (s *Sandbox) Read(name string) string {
	s.tb.Helper()
	content, err := os.ReadFile(s.Path(name))
	if err != nil {
		s.tb.Fatal(err)
	}
	return string(content)
}

// Exists reports whether there is a file or folder of that name.
func (s *Sandbox) Exists(name string) bool {
	_, err := os.Lstat(s.Path(name))
	return err == nil
}

// Files returns the content of each file directly in a folder, by name. Names that start with a dot are left out.
func (s *Sandbox) Files(dir string) map[string]string {
	s.tb.Helper()
	entries, err := os.ReadDir(s.Path(dir))
	if err != nil {
		s.tb.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files[entry.Name()] = s.Read(filepath.Join(dir, entry.Name()))
		}
	}
	return files
}
