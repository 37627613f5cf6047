package planted

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"kozo/internal/doctor"
	"kozo/internal/history"
)

// tolerance is how far a predicted time may be from the twin's, as a share of the twin's.
const tolerance = 0.15

// Count is how many runs passed a test, of those to which it applies.
type Count struct{ Passed, Of int }

func (c *Count) add(passed bool) bool {
	if c.Of++; passed {
		c.Passed++
	}
	return passed
}

func (c Count) String() string {
	return fmt.Sprintf("%d of %d (%.0f%%)", c.Passed, c.Of, 100*float64(c.Passed)/float64(max(c.Of, 1)))
}

// Score is how the doctor did on a set of runs.
type Score struct {
	// Found counts the faulty runs whose top finding is the planted cause, and names just the planted host.
	Found Count
	// Quiet counts the healthy runs that got no finding.
	Quiet Count
	// Predicted counts the faulty runs whose time, less the top finding's seconds, is close to their twin's.
	Predicted Count
	// Misses has a line for each failure of these three tests.
	Misses []string
}

// Judge diagnoses the runs of a set that were made on one engine.
func Judge(set string, engine Engine) (Score, error) {
	var score Score
	labels, err := filepath.Glob(filepath.Join(set, string(engine)+"-*", labelFile))
	if err != nil {
		return score, err
	}
	for _, path := range labels {
		if err := score.add(set, filepath.Base(filepath.Dir(path))); err != nil {
			return score, err
		}
	}
	return score, nil
}

func (s *Score) add(set, name string) error {
	label, diagnosis, err := examine(filepath.Join(set, name))
	if err != nil {
		return err
	}
	miss := func(format string, args ...any) { s.Misses = append(s.Misses, name+": "+fmt.Sprintf(format, args...)) }
	top, elapsed := doctor.Finding{Cause: "nothing"}, diagnosis.Elapsed.Seconds()
	if len(diagnosis.Findings) > 0 {
		top = diagnosis.Findings[0]
	}
	if label.Cause == "" {
		if !s.Quiet.add(len(diagnosis.Findings) == 0) {
			miss("false alarm: %s, %.1f s of %.1f s", top.Cause, top.Seconds, elapsed)
		}
		return nil
	}
	if !s.Found.add(top.Cause == label.Cause && (label.Host == "" || slices.Equal(top.Hosts, []string{label.Host}))) {
		miss("found %s %s", top.Cause, top.Hosts)
	}
	_, twin, err := examine(filepath.Join(set, label.Twin))
	if errors.Is(err, fs.ErrNotExist) { // A failed job has no twin, and a set may be a part of a round.
		return nil
	} else if err != nil {
		return err
	}
	if predicted, actual := elapsed-top.Seconds, twin.Elapsed.Seconds(); !s.Predicted.add(math.Abs(predicted-actual) <= tolerance*actual) {
		miss("took %.1f s; predicted %.1f s, and the twin took %.1f s", elapsed, predicted, actual)
	}
	return nil
}

func examine(run string) (label Label, _ *doctor.Diagnosis, _ error) {
	text, err := os.ReadFile(filepath.Join(run, labelFile))
	if err == nil {
		err = json.Unmarshal(text, &label)
	}
	if err != nil {
		return label, nil, err
	}
	paths, _ := filepath.Glob(filepath.Join(run, "*.jhist"))
	if len(paths) != 1 {
		return label, nil, fmt.Errorf("%s holds %d histories, not one", run, len(paths))
	}
	jobs, err := history.ReadFile(paths[0])
	if err != nil {
		return label, nil, err
	}
	return label, doctor.Diagnose(jobs[0]), nil
}
