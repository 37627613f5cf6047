package trial

import (
	"context"
	"slices"
	"strings"
	"time"

	"kozo/internal/doctor"
	"kozo/internal/event"
)

const (
	// shrinkTime bounds the search for a small example, which must then give its two answers exampleRepeats times.
	shrinkTime     = 1500 * time.Millisecond
	exampleRepeats = 3

	outOfTime = "the scripts take too long or print too much"
)

// Example is a few records on which two ways to run the job disagree.
type Example struct {
	// Stage is input or mapper: where the records were taken.
	Stage string `json:"stage"`
	Excerpt
	Answers [2]Answer `json:"answers"`
}

// Answer is the lines that only one of the two ways gave, or how it failed.
type Answer struct {
	Way string `json:"way"`
	Excerpt
	Failure *event.Failure `json:"failure,omitempty"`
}

// contrast is two ways to run a job, and what they gave for some rows.
type contrast struct {
	*trial
	ways    [2]way
	rows    []row
	results [2]*outcome
	// loose disregards the order of words in a line, once that is seen to vary by itself.
	loose bool
}

// ask answers doctor.CannotTell along with any error.
func (t *trial) ask(ctx context.Context, q question) (Check, error) {
	check := Check{Name: q.name, Verdict: doctor.CannotTell, Summary: outOfTime}
	if len(q.rows) == 0 {
		check.Summary = "the sample gives no record to test with"
		return check, nil
	}
	for _, other := range q.others {
		result, err := t.rehearse(ctx, other.plan(q.rows))
		if err != nil {
			return check, err
		}
		c := &contrast{trial: t, ways: [2]way{q.usual, other}, rows: q.rows, results: [2]*outcome{q.answer, result}}
		switch verdict, err := c.judge(ctx, q.mapped); {
		case err != nil:
			return check, err
		case verdict == doctor.CannotTell:
			check.Summary = "the answer differs from one run to the next by itself"
			return check, nil
		case verdict == doctor.Problem:
			return Check{q.name, doctor.Problem, q.problem, c.example(q.mapped), q.fix}, nil
		}
	}
	return Check{Name: q.name, Verdict: doctor.Fine, Summary: q.fine}, nil
}

// judge blames a difference on the ways only if each gives its own answer again and again. It leaves c small.
func (c *contrast) judge(ctx context.Context, mapped bool) (doctor.Verdict, error) {
	if c.agree(c.results[0], c.results[1]) {
		return doctor.Fine, nil
	}
	if steady, err := c.steady(ctx); !steady {
		return doctor.CannotTell, err
	}
	if c.agree(c.results[0], c.results[1]) {
		return doctor.Fine, nil
	}
	full := *c
	if err := c.shrink(ctx, mapped); err != nil {
		return doctor.CannotTell, err
	}
	for range exampleRepeats - 1 {
		if steady, err := c.steady(ctx); !steady {
			return doctor.CannotTell, err
		}
	}
	// Many scripts seed their random numbers with the clock's second. Its coarse form lags by some milliseconds.
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(full.results[0].began.Truncate(time.Second).Add(time.Second + 50*time.Millisecond))):
	}
	if steady, err := full.steady(ctx); !steady {
		return doctor.CannotTell, err
	}
	if full.agree(full.results[0], full.results[1]) {
		return doctor.Fine, nil
	}
	return doctor.Problem, nil
}

func (c *contrast) agree(a, b *outcome) bool {
	if a.failure != nil || b.failure != nil {
		return a.failure != nil && b.failure != nil
	}
	onlyA, onlyB := difference(a, b, c.loose)
	return len(onlyA)+len(onlyB) == 0
}

// steady runs both ways again, and reports whether each gives what it gave.
func (c *contrast) steady(ctx context.Context) (bool, error) {
	again, err := c.runBoth(ctx, c.rows)
	if err != nil {
		return false, err
	}
	same := func() bool { return c.agree(c.results[0], again[0]) && c.agree(c.results[1], again[1]) }
	c.loose = c.loose || !same()
	return same(), nil
}

func (c *contrast) runBoth(ctx context.Context, rows []row) (results [2]*outcome, err error) {
	for i := 0; i < len(results) && err == nil; i++ {
		results[i], err = c.rehearse(ctx, c.ways[i].plan(rows))
	}
	return results, err
}

// shrink drops rows for as long as the two ways go on disagreeing in the same manner.
func (c *contrast) shrink(ctx context.Context, mapped bool) (err error) {
	deadline := time.Now().Add(shrinkTime)
	going := func() bool { return err == nil && time.Now().Before(deadline) }
	try := func(rows []row) bool {
		if len(rows) == 0 || len(rows) == len(c.rows) || !going() {
			return false
		}
		var results [2]*outcome
		results, err = c.runBoth(ctx, rows)
		if err != nil || results[0].failure != nil || (results[1].failure == nil) != (c.results[1].failure == nil) || c.agree(results[0], results[1]) {
			return false
		}
		c.rows, c.results = rows, results
		return true
	}
	if mapped {
		c.rows = byKey(c.rows)
		onlyA, onlyB := difference(c.results[0], c.results[1], c.loose)
		for _, line := range slices.Concat(onlyA[:min(len(onlyA), 1)], onlyB[:min(len(onlyB), 1)]) {
			key, _, _ := strings.Cut(line, c.job.Format.Separator)
			try(slices.DeleteFunc(slices.Clone(c.rows), func(r row) bool { return string(r.key) != key }))
		}
	}
	try(c.rows[:min(len(c.rows), 8)])
	for size := (len(c.rows) + 1) / 2; size > 0 && going(); size = min(size, len(c.rows)) / 2 {
		for end := len(c.rows); end > 0 && going(); end -= size {
			try(slices.Concat(c.rows[:max(end-size, 0)], c.rows[end:]))
		}
	}
	return err
}

func (c *contrast) example(mapped bool) *Example {
	e := &Example{Stage: "input", Excerpt: excerpt(c.asRead(c.rows))}
	if mapped {
		e.Stage, e.Excerpt = "mapper", excerpt(asPrinted(c.rows))
	}
	onlyA, onlyB := difference(c.results[0], c.results[1], c.loose)
	for i, lines := range [][]string{onlyA, onlyB} {
		e.Answers[i] = Answer{c.ways[i].label, excerpt(lines), c.results[i].failure}
	}
	return e
}
