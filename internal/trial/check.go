package trial

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"kozo/internal/doctor"
)

// checkTime bounds all the checks together.
const checkTime = 15 * time.Second

// Check is one question about a job: value-order, splits or combiner.
type Check struct {
	Name    string         `json:"name"`
	Verdict doctor.Verdict `json:"verdict"`
	Summary string         `json:"summary"`
	// Example and Fix come with a problem.
	Example *Example `json:"example,omitempty"`
	Fix     string   `json:"fix,omitempty"`
}

// question is ways to run a job that should all give the answer of the usual way.
type question struct {
	name, fine, problem, fix string
	// rows are input records, or if mapped is set, the mapper's.
	rows   []row
	mapped bool
	usual  way
	// answer is what the usual way gave.
	answer *outcome
	others []way
}

type way struct {
	label string
	plan  func([]row) plan
}

func (t *trial) check(ctx context.Context, base *outcome) error {
	bounded, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	// The order and the splits are tested with no combiner script, so that one fault is not told three times.
	combines, reference := 1, base
	combiner := Check{Name: "combiner", Verdict: doctor.Fine, Summary: "the job has no combiner script"}
	var err error
	if c := t.job.Combiner; c != nil && c.Args != nil {
		combines = 0
		if combiner, err = t.ask(bounded, combinerQuestion(base)); err == nil {
			reference, err = t.rehearse(bounded, plan{maps: alreadyMapped(byPart(base.mapped))})
		}
	}
	for _, q := range []question{t.orderQuestion(base, reference, combines), t.splitsQuestion(base, reference, combines)} {
		check := Check{Name: q.name, Verdict: doctor.CannotTell, Summary: outOfTime}
		switch {
		case q.others == nil:
			check.Verdict, check.Summary = doctor.Fine, q.fine
		case err != nil:
		case reference.failure != nil:
			check.Summary = "the job fails without its combiner"
		default:
			check, err = t.ask(bounded, q)
		}
		t.Checks = append(t.Checks, check)
	}
	t.Checks = append(t.Checks, combiner)
	if isOverrun(err) {
		return nil
	}
	return err
}

func (t *trial) orderQuestion(base, reference *outcome, combines int) question {
	reordered := func(label string, reorder func([]row)) way {
		return way{label, func(rows []row) plan {
			return plan{maps: alreadyMapped(byPart(rows)), combines: combines, reorder: reorder}
		}}
	}
	q := question{
		name: "value-order", rows: base.mapped, mapped: true, answer: reference, usual: reordered("with values in input order", nil),
		fine:    "the same answer with each key's values reversed and shuffled",
		problem: "the answer depends on the order of a key's values, which Hadoop leaves open",
		fix:     "have the reducer sort the values, or move what orders them into the key for a secondary sort",
	}
	if reducer := t.job.Reducer; reducer.Args == nil && reducer.Builtin == nil {
		q.fine = "the job has no reducer to depend on it"
		return q
	}
	if reference.failure == nil && len(base.mapped) > 0 && len(slices.Collect(t.ties(reference.sorted))) == 0 {
		q.fine = "the sort alone settles the order of the sample's records"
		return q
	}
	q.others = []way{reordered("with values reversed", slices.Reverse), reordered("with values shuffled", shuffle)}
	return q
}

func shuffle(rows []row) {
	rand.New(rand.NewPCG(1, uint64(len(rows)))).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
}

// splitsQuestion cuts only a few of the parts, since each piece costs a process.
func (t *trial) splitsQuestion(base, reference *outcome, combines int) question {
	var cuttable []int
	for _, rows := range byPart(t.sample.rows) {
		if t.sample.parts[rows[0].part].cuttable && len(rows) > 1 {
			cuttable = append(cuttable, rows[0].part)
		}
	}
	chosen := evenly(cuttable, 4)
	divided := func(label string, pieces int) way {
		return way{label, func(rows []row) plan {
			p := plan{combines: combines}
			for _, own := range byPart(rows) {
				switch part := own[0].part; {
				case slices.Contains(chosen, part):
					p.maps = append(p.maps, mapsOf(cut(own, pieces))...)
				case len(rows) == len(t.sample.rows):
					mapped := slices.DeleteFunc(slices.Clone(base.mapped), func(r row) bool { return r.part != part })
					p.maps = append(p.maps, alreadyMapped([][]row{mapped})...)
				default:
					p.maps = append(p.maps, mapsOf([][]row{own})...)
				}
			}
			return p
		}}
	}
	q := question{
		name: "splits", rows: t.sample.rows, answer: reference, usual: divided("with one map for each file", 1),
		fine:    "the same answer with the input divided among more maps",
		problem: "the answer depends on where the input is split among the maps",
		fix: "let the mapper treat each record on its own, and leave totals to the reducer; " +
			"or keep files whole with -D mapreduce.input.fileinputformat.split.minsize=1000000000000",
	}
	if chosen == nil {
		q.fine = "no file of the sample can be divided among maps"
	} else {
		q.others = []way{divided("with more maps", max(4-len(chosen), 2))}
	}
	return q
}

// cut divides rows unevenly into up to three pieces. The first has an odd number, to part records that come in twos.
func cut(rows []row, pieces int) [][]row {
	first, second := len(rows), len(rows)
	if pieces > 1 {
		first = len(rows)/4 | 1
	}
	if pieces > 2 {
		second = max(len(rows)*3/5, first)
	}
	return [][]row{rows[:first], rows[first:second], rows[second:]}
}

func combinerQuestion(base *outcome) question {
	combined := func(label string, divide func([]row) [][]row, times int) way {
		return way{label, func(rows []row) plan { return plan{maps: alreadyMapped(divide(rows)), combines: times} }}
	}
	return question{
		name: "combiner", rows: base.mapped, mapped: true, answer: base, usual: combined("with the combiner", byPart, 1),
		fine:    "the same answer with the combiner left out, run on pieces, and run twice",
		problem: "the answer depends on the combiner, which Hadoop may run any number of times, on any share of a key's values",
		fix:     "make the combiner print what it reads: the same keys in the same order, and values that can be combined again, such as a sum and a count for a mean",
		others: []way{
			combined("without it", byPart, 0),
			combined("with it run on two pieces", divideKeys, 1),
			combined("with it run twice", func(rows []row) [][]row { return [][]row{slices.Concat(byPart(rows)...)} }, 2),
		},
	}
}

// divideKeys puts the first third of each key's records in one piece and the rest in another.
func divideKeys(rows []row) [][]row {
	total, seen := map[string]int{}, map[string]int{}
	for _, r := range rows {
		total[string(r.key)]++
	}
	pieces := make([][]row, 2)
	for _, r := range rows {
		piece := min(3*seen[string(r.key)]/total[string(r.key)], 1)
		seen[string(r.key)]++
		pieces[piece] = append(pieces[piece], r)
	}
	return pieces
}

// byKey returns the rows with each key's together, still in their order.
func byKey(rows []row) []row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return bytes.Compare(a.key, b.key) })
}
