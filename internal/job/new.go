package job

import (
	"math"
	"time"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

// MaxReduces is the most reducers that a job can have.
const MaxReduces = 100_000

const defaultAttempts, defaultTimeoutMillis = 4, 600_000

// New builds the job that c describes, and keeps c. It reads no file, so a job's saved Conf gives the same Job on any
// machine.
func New(c *conf.Conf) (*Job, error) {
	if err := c.CheckVariables(); err != nil {
		return nil, err
	}
	r := &reader{conf: c}
	j := &Job{
		Conf:           c,
		Name:           r.text(propName, "streamjob"),
		Dir:            r.text(propDir, ""),
		Inputs:         splitEscaped(c.Get(propInputs)),
		Output:         r.text(propOutput, ""),
		MarkSuccess:    r.bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true),
		Reduces:        r.int(propReduces, 1),
		Shipped:        r.shipped(),
		Env:            r.addedEnvironment(),
		Isolate:        r.bool(propIsolate, false),
		MapAttempts:    max(r.int("mapreduce.map.maxattempts", defaultAttempts), 1),
		ReduceAttempts: max(r.int("mapreduce.reduce.maxattempts", defaultAttempts), 1),
		Timeout:        r.timeout(),
	}
	if c.Get(propFace) == faceNames[Hadoop] {
		j.Face = Hadoop
	}
	if j.Inputs == nil || j.Output == "" {
		r.fail(problem.New(problem.Usage, "a job needs the properties %s and %s", propInputs, propOutput))
	}
	if j.Reduces < 0 || j.Reduces > MaxReduces {
		r.fail(problem.New(problem.Failure, "a job cannot have %d reducers", j.Reduces).
			WithFix("Set -numReduceTasks from 0, for a map-only job, to %d.", MaxReduces))
	}
	format := r.class(propInputFormat, &inputFormats)
	j.Split, j.Input = r.input(format)
	j.Format = r.output()
	r.stages(j, format)
	if j.Reduces > 0 {
		r.shuffle(j)
	}
	r.workers(j)
	r.unsupported()
	if j.environment = r.environment(j); r.err != nil {
		return nil, r.err
	}
	j.Warnings = r.warnings
	return j, nil
}

func (r *reader) timeout() time.Duration {
	milliseconds := r.int64("mapreduce.task.timeout", defaultTimeoutMillis)
	if milliseconds <= 0 || milliseconds > math.MaxInt64/int64(time.Millisecond) {
		return 0
	}
	return time.Duration(milliseconds) * time.Millisecond
}

// unsupported speaks up about properties that would change what Hadoop does, and that kozo does not heed.
func (r *reader) unsupported() {
	if name := "mapreduce.input.pathFilter.class"; r.has(name) {
		r.fail(problem.New(problem.Failure, "property %s: kozo does not run Java classes", name).WithFix("Choose the files with a glob."))
	}
	for _, name := range []string{"mapred.child.env", "mapreduce.map.env", "mapreduce.reduce.env"} {
		if r.conf.Given(name) && r.has(name) {
			r.warn("%s is ignored, as in Hadoop's local mode; use -cmdenv", name)
		}
	}
	for _, name := range []string{
		"mapreduce.map.failures.maxpercent", "mapreduce.reduce.failures.maxpercent",
		"mapreduce.map.skip.maxrecords", "mapreduce.reduce.skip.maxgroups",
	} {
		if r.word(name, "0") != "0" {
			r.warn("%s is ignored: kozo leaves no input out, so a task that keeps failing fails the job", name)
		}
	}
}
