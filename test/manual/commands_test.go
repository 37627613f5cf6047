package manual_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

// leavesSandbox matches commands that would reach a server, change this machine or never end.
var leavesSandbox = regexp.MustCompile(`(?m)\w://[^/]|--on |scripts/|\.ci/|kozo ui|` +
	`(^|[\s(])(sudo|go|git|ssh|curl|install|docker|kubectl|kinit|srun|sbatch|salloc)\s`)

func TestCommandsRun(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		var commands []command
		for _, b := range p.blocks {
			if b.mark == "" {
				commands = append(commands, b.commands()...)
			}
		}
		if len(commands) > 0 {
			runInOneShell(t, commands)
		}
	})
}

func runInOneShell(t *testing.T, commands []command) {
	const divider = "\x1e"
	var script strings.Builder
	script.WriteString("exec 2>&1\n")
	for _, c := range commands {
		if found := leavesSandbox.FindString(c.text); found != "" {
			t.Fatalf("add %q after the language of this block, since it has %q:\n%s", notRun, found, c.text)
		}
		strict := "-e"
		if c.prints != "" {
			strict = "+e" // A page may show a failure.
		}
		fmt.Fprintf(&script, "set %s\n%sprintf %s\n", strict, c.text, divider)
	}
	needInterpreters(t, script.String())
	printed := strings.Split(newBox(t).Run("bash", "-c", script.String()).Stdout, divider)
	for i, c := range commands {
		if i == len(printed)-1 {
			t.Fatalf("this failed:\n%sIt printed:\n%s", c.text, printed[i])
		}
		if c.prints != "" && !shows(c.prints, kozotest.WithoutFindings(printed[i])) {
			t.Errorf("%sprinted:\n%s\nThe page shows:\n%s", c.text, printed[i], c.prints)
		}
	}
}

// varying matches the ids of jobs and lengths of time.
var varying = regexp.MustCompile(`\d{13}_\d{4,}|\b(\d+m)?[\d.]+m?s\b`)

// shows reports whether a page's text stands for what was printed.
func shows(shown, printed string) bool {
	pattern := regexp.QuoteMeta(varying.ReplaceAllString(shown, "N"))
	pattern = strings.ReplaceAll(pattern, `\.\.\.`, `.*`)
	return regexp.MustCompile(`(?s)\A` + pattern + `\z`).MatchString(varying.ReplaceAllString(printed, "N"))
}

func TestShows(t *testing.T) {
	const shown = "job_1798899317049_1781 took 69ms\n...\n28 out\n"
	for printed, want := range map[string]bool{
		"job_1800000000000_0001 took 1m2.5s\na\nb\n28 out\n": true,
		"job_1800000000000_0001 took 1s\na\n29 out\n":        false,
		"job_1800000000000_0001 took 1s\na\n28 out\nmore\n":  false,
	} {
		if shows(shown, printed) != want {
			t.Errorf("%q: want %v", printed, want)
		}
	}
}

var (
	// call matches a subcommand and its arguments, up to the end of a simple command. A streaming jar counts as "run".
	call        = regexp.MustCompile(`(?m)(?:^|[;&|(=]\S* |\$\()\s*(?:\S*/)?(?:kozo ([a-z]+)|hadoop jar \S+|mapred streaming)((?: +` + word + `)*)`)
	words       = regexp.MustCompile(word)
	subcommand  = regexp.MustCompile("`kozo ([a-z]+)[ `]")
	placeholder = regexp.MustCompile(`^(OPTIONS|\.\.\.|\[.*\])$`)
)

const word = `(?:'[^']*'|"[^"]*"|[^\s'"#;&|<>()])+`

func TestCommandsParse(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		box := kozotest.New(t)
		var calls [][]string
		for _, b := range p.blocks {
			for _, c := range b.commands() {
				box.MustRun("bash", "-n", "-c", c.text)
				calls = append(calls, kozoCalls(c.text)...)
			}
		}
		for _, match := range subcommand.FindAllStringSubmatch(p.prose, -1) {
			calls = append(calls, match[1:])
		}
		slices.SortFunc(calls, slices.Compare)
		for _, args := range slices.CompactFunc(calls, slices.Equal) {
			// With --help, kozo reads the options and does nothing. The commands that are Hadoop's have no such way.
			if args[0] == "fs" || args[0] == "hadoop" {
				continue
			}
			if r := box.Run("kozo", slices.Insert(args, 1, "--help")...); r.Status != 0 {
				t.Errorf("%s\n%s", kozotest.CommandLine("kozo", args...), r.Stderr)
			}
		}
	})
}

// kozoCalls returns the arguments of each call of kozo in shell text, with nothing expanded.
func kozoCalls(text string) [][]string {
	var calls [][]string
	for _, match := range call.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		args := []string{cmp.Or(match[1], "run")}
		for _, arg := range words.FindAllString(match[2], -1) {
			if !placeholder.MatchString(arg) {
				args = append(args, strings.Trim(arg, `'"`))
			}
		}
		calls = append(calls, args)
	}
	return calls
}

func TestKozoCalls(t *testing.T) {
	got := kozoCalls("A=1 kozo run -mapper 'a | b' \\\n  --on yarn ... | wc  # kozo is\n" +
		"eval \"$(kozo shim x)\"\ngo build ./cmd/kozo now\nhadoop jar s.jar -input i\n")
	want := [][]string{{"run", "-mapper", "a | b", "--on", "yarn"}, {"shim", "x"}, {"run", "-input", "i"}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q", got)
	}
}

func TestQuotedFiles(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, b := range p.blocks {
			if b.mark != "" && b.mark != notRun && !strings.Contains(read(t, b.mark), b.text) {
				t.Errorf("%s does not have:\n%s", b.mark, b.text)
			}
		}
	})
}
