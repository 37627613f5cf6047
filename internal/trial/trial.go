// Package trial runs a job on a sample of its input, and tests whether the answer depends on things that Hadoop
// leaves open: the order of a key's values, the splits, and how often the combiner runs.
package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kozo/internal/doctor"
	"kozo/internal/engine"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/store/resolve"
	"kozo/internal/worker"
)

// Report is what a trial saw. Records in it are escaped as by visible.
type Report struct {
	// OK says that nothing failed and no check found a problem.
	OK       bool           `json:"ok"`
	Sample   SampleSize     `json:"sample"`
	Stages   []Stage        `json:"stages"`
	Spread   *Spread        `json:"spread,omitempty"`
	Checks   []Check        `json:"checks"`
	Warnings []string       `json:"warnings,omitempty"`
	Failure  *event.Failure `json:"failure,omitempty"`
}

// SampleSize compares the sample with the input.
type SampleSize struct {
	Records    int   `json:"records"`
	Files      int   `json:"files"`
	Whole      bool  `json:"whole"`
	InputFiles int   `json:"input_files"`
	InputBytes int64 `json:"input_bytes"`
}

// Stage is the records after one step: input, mapper, combiner, sort or reducer.
type Stage struct {
	Name string `json:"name"`
	Excerpt
}

// Parse reads the options of kozo run, among which -output may be missing.
func Parse(args []string) (*job.Request, error) {
	if !slices.ContainsFunc(args, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return name == "-output" || name == "--output"
	}) {
		args = append([]string{"-output=output"}, args...)
	}
	request, err := engine.Parse(args, job.Native)
	if err == nil && request.Background {
		return nil, problem.New(problem.Usage, "a trial does not run in the background").WithFix("leave out -background")
	}
	return request, err
}

type trial struct {
	Report
	job    *job.Job
	rig    *engine.Rig
	sample *sample
	// varying is set once the runs are no longer the job as given, whose warnings are the ones to tell.
	varying bool
}

// Run tries a job. An error says that it could not be tried; a script's failure is in the report.
func Run(request *job.Request) (*Report, error) {
	j := request.Job
	resolver := resolve.Native(j.Conf, j.Dir)
	defer resolver.Close()
	s, err := takeSample(context.Background(), resolver, j)
	if err != nil {
		return nil, err
	}
	t := &trial{job: j, sample: s, Report: Report{Stages: []Stage{}, Checks: []Check{}}}
	t.rig = &engine.Rig{
		ID: id.Job(fmt.Sprintf("job_%d_0000", time.Now().UnixMilli())), Job: j, Resolver: resolver,
		Limits: worker.Limits{Memory: request.Memory, Slots: request.Slots, Scratch: request.Scratch},
		Notify: func(notice event.Notice) {
			if notice.Warning && !t.varying {
				t.Warnings = append(t.Warnings, notice.Text)
			}
		},
	}
	err = t.rig.Use(t.run)
	t.Sample = s.size()
	t.OK = t.Failure == nil && !slices.ContainsFunc(t.Checks, func(c Check) bool { return c.Verdict == doctor.Problem })
	return &t.Report, err
}

func (t *trial) run(ctx context.Context) error {
	if err := t.rig.Check(t.sample.maps); err != nil {
		t.Failure = &event.Failure{Summary: err.Error(), Fix: problem.FixOf(err)}
		return nil
	}
	base, err := t.firstRun(ctx)
	if err != nil {
		return err
	}
	t.describeStages(base)
	if base.grepped != "" {
		t.Warnings = append(t.Warnings, "the "+string(base.grepped)+"'s grep matched nothing in a part of the sample, which is taken for no output. "+
			"A real task in which it matches nothing fails, unless you add -D stream.non.zero.exit.is.failure=false")
	}
	if t.Failure = base.failure; t.Failure != nil {
		return nil
	}
	if t.job.Reduces > 0 {
		if err := t.measureSpread(ctx, base); err != nil || t.Failure != nil {
			return err
		}
	}
	t.varying = true
	return t.check(ctx, base)
}

// firstRun runs the job as it is given, on ever fewer records until its scripts can keep up.
func (t *trial) firstRun(ctx context.Context) (base *outcome, err error) {
	const brief, patient = 2 * time.Second, 10 * time.Second
	all := len(t.sample.rows)
	sizes := slices.DeleteFunc([]int{200, 24}, func(n int) bool { return n >= all })
	if sizes = append(sizes, min(all, 4)); all > 4 {
		sizes = slices.Insert(sizes, 0, all)
	}
	for i, size := range sizes {
		limit := brief
		if i == len(sizes)-1 {
			limit = patient
		}
		t.sample.thin(size)
		bounded, cancel := context.WithTimeout(ctx, limit)
		base, err = t.rehearse(bounded, plan{maps: t.sample.asMaps(), combines: 1, strict: true})
		cancel()
		if ctx.Err() != nil || !isOverrun(err) {
			if size < all && err == nil {
				t.Warnings = append(t.Warnings, fmt.Sprintf("the scripts take too long or print too much for a sample of %s, so it was cut to %d",
					show.Count(int64(all), "record"), len(t.sample.rows)))
			}
			return base, err
		}
	}
	what := fmt.Sprintf("was still running after %s", patient)
	if errors.Is(err, errFlood) {
		what = "printed more than " + show.Bytes(maxCaptured)
	}
	base.failure = &event.Failure{
		Summary: fmt.Sprintf("the job cannot be tried: on a sample of %s, the %s %s", show.Count(int64(len(t.sample.rows)), "record"), base.unfinished, what),
		Fix:     "if that is as it should be, use kozo run on a small input",
	}
	return base, nil
}

func isOverrun(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errFlood)
}

func (t *trial) describeStages(base *outcome) {
	add := func(name string, lines []string) { t.Stages = append(t.Stages, Stage{name, excerpt(lines)}) }
	add("input", t.asRead(t.sample.rows))
	add("mapper", asPrinted(base.mapped))
	if base.reached[job.Combiner] {
		add("combiner", asPrinted(base.combined))
	}
	if base.reached[job.Reducer] {
		add("sort", joined(base.sorted, t.job.Reducer.InputSeparator))
		add("reducer", base.output)
	}
}

// asRead gives input records as the mapper reads them.
func (t *trial) asRead(rows []row) []string {
	if !t.job.Mapper.OmitKey {
		return joined(rows, t.job.Mapper.InputSeparator)
	}
	return mapRows(rows, func(r row) string { return string(r.value) })
}
