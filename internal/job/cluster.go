package job

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/show"
)

// MaxWorkers is the most workers that a job can ask for.
const MaxWorkers = 10_000

// Engines lists the values of --on.
func Engines() []string { return []string{"yarn", "slurm", "k8s"} }

// Cluster asks an engine for workers. A zero field leaves the choice to the engine.
type Cluster struct {
	// Engine is yarn, slurm or k8s, and empty for a run on this machine.
	Engine  string
	Workers int
	// Memory and CPUs are for each worker and its scripts.
	Memory int64
	CPUs   int
	// Queue is YARN's. Partition and Account are Slurm's. Namespace and Image are Kubernetes'.
	Queue, Partition, Account, Namespace, Image string
	// Options are passed to the engine's client as they are.
	Options []string
}

func (t *translator) cluster() Cluster {
	c := Cluster{
		Engine: t.engine(), Workers: t.count("workers", MaxWorkers),
		Memory: t.size("worker-memory"), CPUs: t.count("worker-cpus", maxSlots), Options: t.line.values["engine-option"],
	}
	for _, option := range []string{"workers", "worker-memory", "worker-cpus", "engine-option"} {
		if t.line.has(option) && c.Engine == "" {
			t.fail(problem.New(problem.Usage, "--%s is for a cluster, and this job would run on this machine", option).
				WithFix("Add --on yarn, --on slurm or --on k8s. On one machine, the limits are --slots and --memory."))
		}
	}
	name := func(option, engine string) string {
		value, ok := t.line.value(option)
		switch {
		case ok && c.Engine == "":
			t.fail(problem.New(problem.Usage, "--%s is for a cluster, and this job would run on this machine", option).WithFix("Add --on %s.", engine))
		case ok && c.Engine != engine:
			t.fail(problem.New(problem.Usage, "--%s is for --on %s, not --on %s", option, engine, c.Engine).
				WithFix("YARN takes --queue, Slurm --partition and --account, and Kubernetes --namespace and --image."))
		case ok && (value == "" || value[0] == '-'):
			t.fail(problem.New(problem.Usage, "--%s %s is not a name", option, show.Command(value)).WithFix("Look for a variable that is not set."))
		}
		return value
	}
	c.Queue = name("queue", "yarn")
	c.Partition, c.Account = name("partition", "slurm"), name("account", "slurm")
	c.Namespace, c.Image = name("namespace", "k8s"), name("image", "k8s")
	return c
}

// CarrierProperty marks the streaming job that carries kozo's workers to YARN. It is meant for Hadoop alone.
const CarrierProperty = "kozo.yarn.carrier"

// AsksForYARN reports whether Hadoop would send a job with these properties to YARN.
func AsksForYARN(c *conf.Conf) bool {
	return slices.Contains([]string{"yarn", "yarn-tez"}, strings.TrimSpace(c.Get(propFramework)))
}

// engine returns the engine that the job is to run on, or "" for this machine.
func (t *translator) engine() string {
	engine, ok := t.line.value("on")
	switch {
	case t.conf.Bool(CarrierProperty, false):
		t.fail(problem.New(problem.Launch, "the hadoop command that was to submit kozo's workers leads back to kozo"))
	case !ok && AsksForYARN(t.conf) && (t.line.face == Hadoop || t.conf.Given(propFramework)):
		return "yarn"
	case ok && !slices.Contains(Engines(), engine):
		t.fail(problem.New(problem.Usage, "--on %s is not an engine", show.Command(engine)).
			WithFix("Write --on yarn, --on slurm or --on k8s, or leave it out to run on this machine."))
	}
	return engine
}

const (
	propFramework     = "mapreduce.framework.name"
	propWorkerTimeout = "kozo.worker.timeout"
	propWorkerPorts   = "kozo.worker.ports"
)

// workers reads the properties that matter only on a cluster.
func (r *reader) workers(j *Job) {
	j.SpeculateMaps = r.bool("mapreduce.map.speculative", true)
	j.SpeculateReduces = r.bool("mapreduce.reduce.speculative", true)
	j.WorkerFailures = max(r.int("mapreduce.job.maxtaskfailures.per.tracker", 3), 1)
	if j.WorkerTimeout = time.Duration(r.int(propWorkerTimeout, 30_000)) * time.Millisecond; j.WorkerTimeout < 100*time.Millisecond {
		r.invalid(propWorkerTimeout, errors.New("it is in milliseconds, and must be at least 100"))
	}
	if ports := r.word(propWorkerPorts, ""); ports != "" {
		var ok bool
		if j.WorkerPorts, ok = parsePorts(ports); !ok {
			r.invalid(propWorkerPorts, errors.New("it must be a port or a range of them, such as 40000-40100"))
		}
	}
	if j.WorkerBinary = r.word("kozo.worker.binary", ""); j.WorkerBinary != "" && !filepath.IsAbs(j.WorkerBinary) {
		j.WorkerBinary = filepath.Join(j.Dir, j.WorkerBinary)
	}
}

func parsePorts(text string) (ports [2]int, ok bool) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.ParseUint(from, 10, 16)
	last, errLast := strconv.ParseUint(to, 10, 16)
	return [2]int{int(first), int(last)}, errFirst == nil && errLast == nil && 0 < first && first <= last
}
