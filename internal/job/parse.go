package job

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/show"
)

// Request is a job, and how to run it. Nothing but Job has a bearing on the answer.
type Request struct {
	// Cluster says where the job runs. There, Memory, Slots and Scratch apply to each worker.
	Cluster Cluster
	// Job is nil if Help is set.
	Job *Job
	// Memory is in bytes. It, Slots and Scratch are zero if they were not given.
	Memory  int64
	Slots   int
	Scratch string

	Verbose, Background, JSON, Help bool
}

// Parse reads a command line that was typed in dir, an absolute path. It adds to a copy of base, the site's properties.
// It looks at the local files that are to be shipped, and at nothing else on any store.
func Parse(args []string, face Face, dir string, base *conf.Conf) (*Request, error) {
	line, err := scan(args, face)
	if err != nil {
		return nil, err
	}
	if line.has("help") || line.has("info") || line.has("h") {
		return &Request{Help: true}, nil
	}
	t := &translator{line: line, conf: base.Clone(), dir: dir}
	if _, t.warnings, err = conf.ParseGeneric(t.conf, line.generic, dir); err != nil {
		return nil, err
	}
	t.oldGenericOptions()
	request := t.request()
	if t.translate(); t.err != nil {
		return nil, t.err
	}
	if request.Job, err = New(t.conf); err != nil {
		return nil, err
	}
	request.Job.Warnings = slices.Concat(t.warnings, request.Job.Warnings)
	return request, nil
}

// Here returns the request for a run on this machine, without what was meant for a cluster's workers.
func (r Request) Here() *Request {
	if r.Cluster.Engine != "" {
		r.Cluster, r.Memory, r.Slots, r.Scratch = Cluster{}, 0, 0, ""
	}
	return &r
}

const maxSlots = 4096

func (t *translator) request() *Request {
	r := &Request{
		Cluster: t.cluster(), Memory: t.size("memory"), Slots: t.count("slots", maxSlots),
		Verbose: t.line.has("verbose"), Background: t.line.has("background"), JSON: t.line.has("json"),
	}
	if name, ok := t.line.value("scratch"); ok && name != "" {
		r.Scratch = t.localPath(name)
	}
	if whole := r.Cluster.Memory; whole > 0 && r.Memory > whole {
		t.fail(problem.New(problem.Usage, "--memory %s is more than --worker-memory %s", show.Bytes(r.Memory), show.Bytes(whole)).
			WithFix("On a cluster, --memory is the part of each worker's memory that kozo may use. Leave it out to get half."))
	}
	return r
}

// size reads an option that is an amount of memory, and gives 0 without it.
func (t *translator) size(option string) int64 {
	text, ok := t.line.value(option)
	size := parseSize(text)
	if ok && size < 1<<20 {
		t.fail(problem.New(problem.Usage, "--%s %s is not a size of at least 1M", option, show.Command(text)).
			WithFix("Give a number and a unit, such as 256M or 1.5G."))
	}
	return size
}

// count reads an option that is a number from 1 to limit, and gives 0 without it.
func (t *translator) count(option string, limit int) int {
	text, ok := t.line.value(option)
	n, err := strconv.Atoi(text)
	if ok && (err != nil || n < 1 || n > limit) {
		t.fail(problem.New(problem.Usage, "--%s %s is not a whole number from 1 to %d", option, show.Command(text), limit))
	}
	return n
}

// parseSize reads 1.5G, 1.5GB or 1.5GiB, all in powers of 1024. It returns 0 for anything that is not a size.
func parseSize(text string) int64 {
	text = strings.ToLower(text)
	number := strings.TrimRight(text, "kmgtib")
	unit := strings.TrimSuffix(strings.TrimSuffix(text[len(number):], "ib"), "b")
	power := slices.Index([]string{"", "k", "m", "g", "t"}, unit)
	size, err := strconv.ParseFloat(number, 64)
	if size = math.Ldexp(size, 10*power); err == nil && power >= 0 && size > 0 && size < 1<<62 {
		return int64(size)
	}
	return 0
}
