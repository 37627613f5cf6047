package replay

import "slices"

// span is the records from first to last of a map's input, which count from 1.
type span struct{ first, last int64 }

// selection is spans in order. One that ends before it starts is empty.
type selection []span

func (s selection) has(n int64) bool {
	return slices.ContainsFunc(s, func(p span) bool { return p.first <= n && n <= p.last })
}

func prefix(n int64) selection { return selection{{1, n}} }

// outcome is how a map ends on a selection.
type outcome int

const (
	passes outcome = iota
	failsOtherwise
	// failsAlike is the failure that the whole input gives.
	failsAlike
)

// Verdict says what a search found.
type Verdict string

// The verdicts. All up to Together come with a record.
const (
	// Alone is a record on which the map fails with no other.
	Alone Verdict = "alone"
	// AfterHeader is a record on which it fails if it has read the first.
	AfterHeader Verdict = "after-header"
	// Pair is a record on which it fails if it has read one other.
	Pair Verdict = "pair"
	// Together is the last of a stretch of records that are all needed.
	Together Verdict = "together"
	// AnyInput is a map that fails whatever it is given, and Flaky one that ends differently on the same records.
	AnyInput Verdict = "any-input"
	Flaky    Verdict = "flaky"
	// NotScript is a failure of something other than a script, and NoFailure a map that succeeds now.
	NotScript Verdict = "not-script"
	NoFailure Verdict = "no-failure"
)

// search finds the record at which a map begins to fail: the end of the shortest failing prefix of its input. A
// prefix keeps any header and any state, so that record is to blame even where it does no harm alone.
type search struct {
	run func(selection) outcome
	// repeats is how often a failure must recur to be believed.
	repeats int
	// enough is the least outcome that counts as the failure.
	enough outcome
}

func (s *search) fails(records selection) bool { return s.run(records) >= s.enough }

// narrow searches a failing prefix. It returns the record to blame, and the first of the others that it needs.
func (s *search) narrow(records int64) (verdict Verdict, at, needs int64) {
	s.enough = failsAlike
	at = s.firstBad(records)
	if at > 2 && s.run(prefix(at-1)) != passes && s.run(prefix(at-2)) != passes {
		// The failure is there already, and only its wording follows the input.
		s.enough = failsOtherwise
		at = s.firstBad(at - 2)
	}
	verdict, needs, least := s.context(at)
	for range s.repeats {
		if !s.fails(least) {
			return Flaky, 0, 0
		}
	}
	for range 2 {
		if at > 1 && s.fails(prefix(at-1)) {
			return Flaky, 0, 0
		}
	}
	if at <= 1 && s.fails(nil) && (records < 2 || s.fails(selection{{2, 2}}) && s.fails(selection{{records, records}})) {
		return AnyInput, 0, 0
	}
	return verdict, at, needs
}

// firstBad first tries halves alone, behind the first record, which reads the input about once in all. If the result
// does not hold for prefixes, it tries those.
func (s *search) firstBad(records int64) int64 {
	at := bisect(records, func(good, mid int64) bool { return s.fails(selection{{1, 1}, {good + 1, mid}}) })
	if s.fails(prefix(at)) && (at <= 1 || !s.fails(prefix(at-1))) {
		return at
	}
	return bisect(records, func(_, mid int64) bool { return s.fails(prefix(mid)) })
}

// bisect returns the least n from 1 that is bad, given that last is. It tells isBad the greatest known to be good.
func bisect(last int64, isBad func(good, mid int64) bool) int64 {
	for good := int64(0); last-good > 1; {
		if mid := good + (last-good)/2; isBad(good, mid) {
			last = mid
		} else {
			good = mid
		}
	}
	return last
}

// context finds the fewest earlier records that the failure at a record needs.
func (s *search) context(at int64) (verdict Verdict, needs int64, least selection) {
	if least = (selection{{at, at}}); at <= 1 || s.fails(least) {
		return Alone, 0, least
	}
	if least = (selection{{1, 1}, {at, at}}); s.fails(least) {
		return AfterHeader, 1, least
	}
	needs = at - bisect(at-1, func(_, back int64) bool { return s.fails(selection{{1, 1}, {at - back, at}}) })
	if least = (selection{{1, 1}, {needs, needs}, {at, at}}); s.fails(least) {
		return Pair, needs, least
	}
	return Together, needs, selection{{1, 1}, {needs, at}}
}
