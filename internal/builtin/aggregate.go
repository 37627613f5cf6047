// Package builtin has the mappers and reducers that Hadoop Streaming offers as Java classes.
package builtin

import (
	"bytes"
	"strings"

	"kozo/internal/javatext"
	"kozo/internal/problem"
	"kozo/internal/record"
)

// AggregateReducer is -reducer aggregate: for the records of each key TYPE:NAME it gives NAME and one result.
// If maxUnique is positive, UniqValueCount stops counting just past it.
func AggregateReducer(out record.Sink, maxUnique int64) record.Filter {
	return &aggregate{out: out, aggregators: aggregators{unique: uniqueCount{limit: maxUnique}}}
}

// AggregateCombiner gives, for each key, fewer records from which AggregateReducer reaches the same result.
func AggregateCombiner(out record.Sink) record.Filter {
	return &aggregate{out: out, combining: true}
}

type aggregate struct {
	out         record.Sink
	combining   bool
	aggregators aggregators

	// current serves key. It is nil between keys.
	current aggregator
	key     []byte
	result  []byte
}

func (a *aggregate) Add(key, value []byte) error {
	if a.current == nil || !bytes.Equal(key, a.key) {
		if err := a.Close(); err != nil {
			return err
		}
		kind, _, typed := bytes.Cut(key, []byte(":"))
		if typed {
			a.current = a.aggregators.start(kind)
		}
		if a.current == nil {
			return problem.New(problem.Failure, "aggregate: the key %.100q does not start with an aggregator's name and a colon", key).
				WithFix("Have the mapper print lines such as LongValueSum:word<TAB>1. The aggregators are %s.", aggregatorNames)
		}
		a.key = append(a.key[:0], key...)
	}
	if !a.current.add(value) {
		return problem.New(problem.Failure, "aggregate: the key %.100q has the value %.100q", key, value).
			WithFix("%s", a.valueRule())
	}
	return nil
}

func (a *aggregate) valueRule() string {
	switch a.current.(type) {
	case *doubleSum:
		return "Have the mapper print a number, such as 2.5 or 1e-3, after the tab."
	case *histogram:
		return "If a histogram's value holds a tab, what follows the last one must be a whole number: the count."
	}
	return "Have the mapper print a whole number of at most 64 bits after the tab, with no spaces. DoubleValueSum takes fractions."
}

func (a *aggregate) Close() error {
	current := a.current
	if current == nil {
		return nil
	}
	a.current = nil
	if set, ok := current.(collector); ok && a.combining {
		return set.emit(a.key, a.out)
	}
	a.result = current.appendResult(a.result[:0])
	if a.combining {
		return a.out.Add(a.key, a.result)
	}
	_, name, _ := bytes.Cut(a.key, []byte(":"))
	return a.out.Add(javatext.Repair(nil, name), a.result)
}

const aggregatorNames = "LongValueSum, LongValueMax, LongValueMin, DoubleValueSum, StringValueMax, StringValueMin, " +
	"UniqValueCount and ValueHistogram"

// aggregators has one of each kind, to be used again from key to key.
type aggregators struct {
	long      longFold
	double    doubleSum
	text      textExtreme
	unique    uniqueCount
	histogram histogram
}

// start returns the empty aggregator with that name, in any case, or nil.
func (s *aggregators) start(name []byte) aggregator {
	is := func(kind string) bool { return len(name) == len(kind) && strings.EqualFold(string(name), kind) }
	switch {
	case is("LongValueSum"):
		return s.long.start(func(a, b int64) int64 { return a + b })
	case is("LongValueMax"):
		return s.long.start(func(a, b int64) int64 { return max(a, b) })
	case is("LongValueMin"):
		return s.long.start(func(a, b int64) int64 { return min(a, b) })
	case is("DoubleValueSum"):
		s.double = 0
		return &s.double
	case is("StringValueMax"):
		return s.text.start(+1)
	case is("StringValueMin"):
		return s.text.start(-1)
	case is("UniqValueCount"):
		s.unique.reset()
		return &s.unique
	case is("ValueHistogram"):
		s.histogram.reset()
		return &s.histogram
	}
	return nil
}
