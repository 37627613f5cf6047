package explain

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"kozo/internal/workdir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tree(t *testing.T, pairs ...string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(pairs[i+1]), 0o755))
	}
	return dir
}

// run starts a command as a task would, and gathers its facts.
func run(f Facts, input string) Facts {
	f.Role, f.Env = "mapper", append(os.Environ(), f.Env...)
	var argv []string
	if f.Program, argv, f.StartErr = (&workdir.Folder{Dir: f.WorkDir}).Command(f.Args, os.Getenv("PATH")); f.StartErr != nil {
		return f
	}
	var stderr bytes.Buffer
	start := func(argv []string) (*exec.Cmd, error) {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = f.WorkDir, f.Env, strings.NewReader(input), &stderr
		return cmd, cmd.Start()
	}
	cmd, err := start(argv)
	if errors.Is(err, syscall.ENOEXEC) {
		cmd, err = start(append([]string{"/bin/sh"}, argv...))
	}
	if f.StartErr = err; err != nil {
		return f
	}
	_ = cmd.Wait() // the status is a fact
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		f.Signal = status.Signal()
	} else {
		f.ExitCode = status.ExitStatus()
	}
	f.Stderr = stderr.String()
	return f
}

// expect wants each of the parts between "…" in the explanation, or no explanation at all.
func expect(t *testing.T, f Facts, want string) {
	t.Helper()
	cause, fix := Script(f)
	got := cause + " => " + fix
	t.Log(got)
	if want == "" && cause+fix != "" {
		t.Errorf("guessed from stderr %q", f.Stderr)
	}
	for part := range strings.SplitSeq(want, "…") {
		if !strings.Contains(got, part) {
			t.Errorf("lacks %q; status %d, stderr %q", part, f.ExitCode, f.Stderr)
		}
	}
	if f.WorkDir != "" && strings.Contains(got, f.WorkDir) {
		t.Error("names the working folder")
	}
}

func TestRealFailures(t *testing.T) {
	caller := tree(t, "side.txt", "", "helper.py", "", "data/stop", "", "other.sh", "", "my jobs/m", "", "lib.js", "", "Mine.pm", "")
	// In a command, · is a space inside a word. The script has every name that the commands use.
	for _, c := range []struct{ name, needs, command, script, want string }{
		{"shebang path", "perl", "m", "#!/no/such/perl\n", "interpreter /no/such/perl…#!/usr/bin/env perl"},
		{"env version", "python3", "m", "#!/usr/bin/env python2.1\n", "python2.1…python3 is installed at…porting"},
		{"env unknown", "", "m", "#!/usr/bin/env -S nosuch -u\n", "nosuch, which is not on the PATH"},
		{"crlf", "", "m", "#!/bin/sh\r\ncat\r\n", `CRLF…\r…perl -pi -e 's/\r$//' m`},
		{"crlf through env", "", "m", "#!/usr/bin/env sh\r\ncat\r\n", "CRLF"},
		{"crlf read by sh", "", "sh m", "cat\r\n", "CRLF"},
		{"crlf is innocent", "python3", "python3 m.py", "x = 1\r\n1/0\r\n", "ZeroDivisionError at line 2 of m.py"},
		{"no shebang", "", "m.py", "from a import b\nprint(1)\n", "no #! line…-mapper 'python3 m.py'"},
		{"bom", "", "m", "\ufeff#!/usr/bin/env python3\nprint(1)\n", "byte order mark"},
		{"blank first line", "", "m", "\n#!/usr/bin/perl\nprint(1);\n", "first two bytes"},
		{"foreign binary", "", "m", "MZ\x00\x00(\x00\n", "not a program for this system"},
		{"program not shipped", "", "./other.sh", "", "other.sh is in your folder…-file other.sh"},
		{"argument not shipped", "", "sh other.sh", "", "-file other.sh"},
		{"shipped without folder", "", "bin/m", "", "without its folders…call it m"},
		{"side file", "", "cat - side.txt", "", "-file side.txt"},
		{"side file in a folder", "", "m", "cat <data/stop", "-files data"},
		{"pipe sign", "", "cat | sort", "", `["cat" "|" "sort"]…-mapper "sh -c 'cat | sort'"`},
		{"redirection", "", "cat > out", "", "sh -c"},
		{"assignment", "", "A=1 m", "", "-cmdenv A=1"},
		{"cd", "", "cd x && m", "", "sh -c"},
		{"quoted whole", "", "sort·-n", "", "-mapper 'sort -n'"},
		{"space in a path", "", "my jobs/m", "", `cut at the space…-mapper '"my jobs/m"'`},
		{"python module", "python3", "python3 m.py", "import nosuch", "cannot find the module nosuch"},
		{"python own module", "python3", "python3 m.py", "import helper", "-file helper.py"},
		{"python -m", "python3", "python3 -m nosuch", "", "module nosuch"},
		{"python 2 print", "python3", "python3 m.py", "print 'x'", "Python 2…line 1 of m.py"},
		{"python 2 name", "python3", "python3 m.py", "xrange(1)", "Python 2"},
		{"python line", "python3", "python3 m.py", "a, b, c = input().split()", "ValueError…replay --find"},
		{"python json", "python3", "python3 m.py", "import json\njson.loads(input())", "JSONDecodeError at line 2 of m.py…--find"},
		{"python file", "python3", "python3 m.py", "open('side.txt')", "-file side.txt"},
		{"python variable", "python3", "python3 m.py", "import os\nos.environ['NOPE']", "-cmdenv NOPE="},
		{"python bytes", "python3", "python3 m.py", `b'\xff'.decode()`, "not UTF-8"},
		{"python locale", "python3", "env PYTHONIOENCODING=ascii python3 m.py", `print('\xe9')`, "PYTHONIOENCODING=utf-8"},
		{"python memory", "python3", "python3 m.py", "bytearray(1 << 60)", "out of memory"},
		{"perl module", "perl", "perl m", "use No::Such;", "cpan No::Such"},
		{"perl own module", "perl", "perl m", "use Mine;", "-file Mine.pm"},
		{"perl syntax", "perl", "perl m", "if (1 {", "cannot compile line 1"},
		{"perl die", "perl", "perl m", "<STDIN>; die 'odd'", "line 1 of m: odd…--find"},
		{"perl file", "perl", "perl m", `open(F, "side.txt") or die "side.txt: $!"`, "-file side.txt"},
		{"ruby file", "ruby", "ruby m", "File.read('side.txt')", "-file side.txt"},
		{"node module", "node", "node m.js", "require('./lib')", "-file lib.js"},
		{"node file", "node", "node m.js", "require('fs').readFileSync('side.txt')", "-file side.txt"},
		{"node throw", "node", "node m.js", "[][0].x", "Node threw TypeError"},
		{"awk syntax", "awk", "awk {print $1}", "", "awk cannot parse"},
		{"awk file", "awk", "awk -f side.txt", "", "-file side.txt"},
		{"shell command", "", "m", "cat | nosuch", "runs nosuch"},
		{"bash command", "bash", "bash -c nosuch", "", "runs nosuch"},
		{"shell wants ./", "", "sh -c m.py", "", "./m.py"},
		{"shell syntax", "", "m", "if true; then fi", "syntax error at line 1"},
		{"shell variable", "", "m", "set -u; echo $NOPE", "-cmdenv NOPE="},
		{"status 126", "", "m", "touch x; ./x", "x is not executable"},
		{"grep", "", "grep z", "", "stream.non.zero.exit.is.failure=false"},
		{"grep last", "", "sh -c cat·|·grep·'y|z'", "", "no line matches"},
		{"grep not last", "", "sh -c grep·a·|·false", "", ""},
		{"killed", "", "m", "kill -9 $$", "SIGKILL…memory"},
		{"status 137", "", "m", "sh -c 'kill -9 $$'; exit $?", "status 137…SIGKILL"},
		{"plain status", "", "m", "echo oops >&2; exit 3", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := exec.LookPath(c.needs); c.needs != "" && err != nil {
				t.Skip(err)
			}
			args := strings.Fields(c.command)
			for i := range args {
				args[i] = strings.ReplaceAll(args[i], "·", " ")
			}
			dir := tree(t, "m", c.script, "m.py", c.script, "m.js", c.script)
			expect(t, run(Facts{Args: args, WorkDir: dir, CallerDir: caller}, "a b\n"), c.want)
		})
	}
}

func TestHugeEnvironment(t *testing.T) {
	f := Facts{Args: []string{"cat"}, WorkDir: t.TempDir(), Env: []string{"inputdir=" + strings.Repeat("x", 4<<20)}}
	expect(t, run(f, ""), "inputdir, holds 4.0 MiB…stream.jobconf.truncate.limit")
}

func TestAbsoluteProgramWithoutExecuteBit(t *testing.T) {
	program := tree(t, "m", "cat") + "/m"
	must(t, os.Chmod(program, 0o644))
	expect(t, run(Facts{Args: []string{program}, WorkDir: t.TempDir()}, ""), "not executable…chmod +x")
}

func TestSuggestedCommandsRepairTheOriginal(t *testing.T) {
	if _, err := exec.LookPath("perl"); err != nil {
		t.Skip(err)
	}
	const good = "#!/usr/bin/perl\nprint(1);\n"
	for _, broken := range []string{strings.ReplaceAll(good, "\n", "\r\n"), "\ufeff" + good} {
		source := tree(t, "it's $mine", broken) + "/it's $mine"
		_, fix := Script(run(Facts{Args: []string{"m"}, WorkDir: tree(t, "m", broken), Sources: map[string]string{"m": source}}, ""))
		_, command, _ := strings.Cut(fix, ": ")
		must(t, exec.Command("/bin/sh", "-c", command).Run())
		if got, _ := os.ReadFile(source); string(got) != good {
			t.Errorf("%s left %q", command, got)
		}
	}
}

func TestGivenFacts(t *testing.T) {
	for want, f := range map[string]Facts{
		`2.0 MiB of its input unread…-reducer "sh -c 'head -1; cat >/dev/null'"`: {UnreadBytes: 2 << 20},

		"was killed…pass failures on":           {UnreadBytes: 2 << 20, Stderr: "w.sh: line 2: 71 Killed   ./worker\n"},
		`SIGKILL…3.0 GiB…"the\x1b"`:             {Signal: syscall.SIGKILL, PeakMemory: 3 << 30, LastKey: "the\x1b"},
		"10m0s; it was computing…task.timeout":  {TimedOut: true, Timeout: 10 * time.Minute, Activity: "computing", Signal: syscall.SIGKILL},
		"sleep (pid 7) kept its stdout open":    {TimedOut: true, Timeout: time.Second, Holders: "sleep (pid 7)"},
		"had no input…when it reads nothing":    {ExitCode: 1, NoInput: true},
		"NameError…(this task had no input)":    {ExitCode: 1, NoInput: true, Stderr: "  File \"r.py\", line 9, in <module>\n    print(word)\nNameError: name 'word' is not defined\n"},
		"Ruby cannot find the module nokogiri":  {ExitCode: 1, Stderr: "m.rb:1:in `require': cannot load such file -- nokogiri (LoadError)\n"},
		"NoMethodError at line 3 of m.rb…a tab": {ExitCode: 1, Stderr: "m.rb:3:in 'block in <main>': undefined method 'strip' for nil (NoMethodError)\n"},
		"LC_ALL=C.UTF-8":                        {ExitCode: 1, Stderr: "m.rb:2:in `split': invalid byte sequence in US-ASCII (ArgumentError)\n"},
		"gawk's function asort":                 {ExitCode: 2, Stderr: "awk: line 2: function asort never defined\n"},
		"library libgomp.so.1":                  {ExitCode: 127, Stderr: "./m: error while loading shared libraries: libgomp.so.1: cannot open shared object file: No such file or directory\n"},
		"":                                      {ExitCode: 3, Stderr: "Use of uninitialized value $x in print at m.pl line 1.\n"},
	} {
		f.Role, f.Args, f.Program = "reducer", []string{"head", "-1"}, "/bin/sh"
		t.Run(want, func(t *testing.T) { expect(t, f, want) })
	}
}

func FuzzScript(f *testing.F) {
	f.Add("cat | \xff", "cat: '|': No such file or directory\n", 1)
	f.Add("m", "  File \"m\", line 1\nKeyError: 'x'\n", 127)
	f.Fuzz(func(t *testing.T, command, stderr string, status int) {
		facts := Facts{Role: "mapper", Args: strings.Fields(command), Program: "/bin/sh", WorkDir: "/no/such", Stderr: stderr, ExitCode: status}
		if cause, fix := Script(facts); cause == "" && fix != "" {
			t.Errorf("the fix %q has no cause", fix)
		}
	})
}
