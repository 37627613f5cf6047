package yarn

import (
	"cmp"
	"io"
	"regexp"
	"strings"

	"kozo/internal/problem"
)

// tailSize is how much of the end of the client's output is kept to explain a failure.
const tailSize = 64 << 10

// transcript reads what the client prints, which is the same in Hadoop 2 and 3.
type transcript struct {
	log     io.Writer
	waiting func(reason string)
	// tracked is given the application's address on the web.
	tracked func(url string)

	application string
	// hopeless says that YARN would end each worker as it has ended one.
	hopeless bool
	// tail is whole lines, and partial is the start of the next.
	tail, partial string
}

// read takes in what the client has printed since the last time.
func (t *transcript) read(output io.Reader) {
	text, _ := io.ReadAll(output) // what cannot be read now is read next time
	_, _ = t.log.Write(text)      // a job does not fail for its log
	lines := t.partial + string(text)
	end := strings.LastIndexByte(lines, '\n') + 1
	lines, t.partial = lines[:end], lines[end:]
	t.tail += lines
	t.tail = t.tail[max(len(t.tail)-tailSize, 0):]
	for line := range strings.Lines(lines) {
		line = strings.TrimSpace(line)
		if _, name, ok := strings.Cut(line, "Submitted application "); ok {
			t.application = name
			t.waiting("YARN is starting " + name)
		} else if _, url, ok := strings.Cut(line, "The url to track the job: "); ok {
			t.tracked(url)
		} else if _, rest, ok := strings.Cut(line, "Retrying connect to server: "); ok && t.application == "" {
			server, _, _ := strings.Cut(rest, ". ")
			t.waiting("the cluster does not answer at " + server)
		} else if lower := strings.ToLower(line); strings.Contains(lower, "memory limit") {
			t.hopeless = t.hopeless || strings.Contains(lower, "virtual' memory limit") || strings.Contains(lower, "virtual memory limit")
			t.waiting("YARN has ended a worker for passing its container's memory limit; see --worker-memory")
		}
	}
}

// causes finds the reason for a failure in the client's output. The first pattern that matches counts: its group, in
// its last match, is the reason.
var causes = []struct{ pattern, fix string }{
	{`(The required MAP capability is more than.*)`, "Ask for less with --worker-memory or --worker-cpus."},
	{`((?:unknown queue|non-leaf queue|cannot submit applications? to queue|Queue \S+ is STOPPED|Queue \S+ does not exist).*)`,
		"Name another queue with --queue. `mapred queue -showacls` lists those that you may use."},
	{`(running (?:\S+ )?beyond (?:the )?'?(?i:virtual)'? memory limit.*?) Killing`,
		"This cluster counts addresses that are only reserved. Give a larger --worker-memory with a small --memory, such as 4G and 512M."},
	{`(running (?:\S+ )?beyond (?:the )?'?(?i:physical)'? memory limit.*?) Killing`, "Raise --worker-memory, or lower --memory or --slots."},
	{`(No valid credentials provided|Client cannot authenticate via.*?\])`, "Get a Kerberos ticket with kinit."},
	{`(the hadoop command .* leads back to kozo)`, "Name the cluster's own with -D " + propClient + "=/path/to/bin/hadoop."},
	{`Error [Ll]aunching job ?[:,] (.*)`, ""},
	{`(failed with state \w+ due to: .*)`, ""},
	{`Status : FAILED\n(?:Error: )?(.*)`, ""},
}

// failure says why the client has ended while the job still needs workers.
func (t *transcript) failure() error {
	output := t.tail + t.partial
	what, fix := "YARN did not take the workers", "`kozo logs launcher` has all that Hadoop's client said."
	if t.application != "" {
		what, fix = "the workers of YARN's "+t.application+" have ended", "`yarn logs -applicationId "+t.application+"` has what the workers said."
	}
	for _, cause := range causes {
		if matches := regexp.MustCompile(cause.pattern).FindAllStringSubmatch(output, -1); matches != nil {
			reason := strings.TrimSpace(matches[len(matches)-1][1])
			return problem.New(problem.Launch, "%s: %s", what, reason).WithFix("%s", cmp.Or(cause.fix, fix))
		}
	}
	if strings.Contains(output, "completed successfully") {
		return problem.New(problem.Launch, "%s: they left, as they do when they cannot reach this machine", what).
			WithFix("Submit from a machine that the nodes can dial; -D kozo.worker.ports=FROM-TO picks the ports. %s", fix)
	}
	return problem.New(problem.Launch, "%s: %s", what, lastMessages(output)).WithFix("%s", fix)
}

// lastMessages are the last few lines that are not part of a stack trace.
func lastMessages(output string) string {
	var lines []string
	for line := range strings.Lines(output) {
		if message := strings.TrimSpace(line); message != "" && line[0] != '\t' {
			lines = append(lines, message)
		}
	}
	return cmp.Or(strings.Join(lines[max(len(lines)-4, 0):], "\n"), "Hadoop's client ended without a word")
}
