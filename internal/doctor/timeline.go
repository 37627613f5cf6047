package doctor

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"kozo/internal/history"
)

// MapsEnd is when the last map's output became ready, counting maps that were run again. It is 0 if none did.
func MapsEnd(job *history.Job) history.Millis {
	var end history.Millis
	for attempt := range job.Attempts(history.Map) {
		if attempt.State == history.Succeeded {
			end = max(end, attempt.Finish)
		}
	}
	return end
}

// ReduceTimes divides a reduce attempt into four stretches that follow one another and add up to the whole.
type ReduceTimes struct {
	// Wait is the part of Hadoop's shuffle time that passed before the last map ended, and Shuffle is the rest.
	Wait, Shuffle, Sort, Reduce time.Duration
}

// Work is the attempt's time without its wait.
func (t ReduceTimes) Work() time.Duration { return t.Shuffle + t.Sort + t.Reduce }

// DivideReduce gives the times of a reduce attempt in a job with the given MapsEnd. They are 0 for an attempt that
// has not both a start and an end. One that did not succeed has no recorded stages: all but its wait is Reduce.
func DivideReduce(attempt *history.Attempt, mapsEnd history.Millis) ReduceTimes {
	start, finish := attempt.Start, attempt.Finish
	if start == 0 || finish < start {
		return ReduceTimes{}
	}
	between := func(t, from, to history.Millis) history.Millis { return min(max(t, from), to) }
	waited := between(mapsEnd, start, finish)
	shuffled, sorted := waited, waited
	if attempt.State == history.Succeeded && attempt.ShuffleDone > 0 {
		shuffled = between(attempt.ShuffleDone, start, finish)
		waited, sorted = min(waited, shuffled), between(attempt.SortDone, shuffled, finish)
	}
	return ReduceTimes{start.Until(waited), waited.Until(shuffled), shuffled.Until(sorted), sorted.Until(finish)}
}

// Step is an attempt on the critical path.
type Step struct {
	Attempt *history.Attempt
	// From is when the job began to depend on the attempt: its start, or for a reduce that waited, the maps' end.
	From history.Millis
}

// CriticalPath is the chain of attempts that decided when the job ended, earliest first.
func CriticalPath(job *history.Job) []Step {
	maps, reduces := byFinish(job, history.Map), byFinish(job, history.Reduce)
	lastMap := lastSuccess(maps)
	attempt := cmp.Or(lastSuccess(reduces), lastMap)
	if all := slices.Concat(maps, reduces); job.State != history.Succeeded && len(all) > 0 {
		attempt = slices.MaxFunc(all, compareFinish)
	}
	// An attempt that ended before the job was submitted has a wrong clock, which does not say whose slot it freed.
	misdated := func(a *history.Attempt) bool { return a.Finish < job.Submit }
	maps, reduces = slices.DeleteFunc(maps, misdated), slices.DeleteFunc(reduces, misdated)
	var path []Step
	for attempt != nil {
		step, peers := Step{attempt, attempt.Start}, maps
		if attempt.Task.Kind == history.Reduce {
			peers = reduces
		}
		before := predecessor(attempt, peers)
		if attempt.Task.Kind == history.Reduce && lastMap != nil && lastMap.Finish <= attempt.Finish && (before == nil || before.Finish < lastMap.Finish) {
			step.From, before = max(attempt.Start, lastMap.Finish), lastMap
		}
		path, attempt = append(path, step), before
	}
	slices.Reverse(path)
	return path
}

// predecessor is the task's own last failure, or else the attempt that most likely freed the slot. It always started
// before attempt did, so a chain of them ends.
func predecessor(attempt *history.Attempt, peers []*history.Attempt) *history.Attempt {
	earlier := func(a *history.Attempt) bool { return a.Start < attempt.Start && a.Finish <= attempt.Start }
	for _, try := range slices.Backward(attempt.Task.Attempts) {
		if timed(try) && earlier(try) {
			return try
		}
	}
	const recent = 64 // Beyond so many, the slot was free for another reason.
	ended := sort.Search(len(peers), func(i int) bool { return peers[i].Finish > attempt.Start })
	var anywhere *history.Attempt
	for _, peer := range slices.Backward(peers[max(0, ended-recent):ended]) {
		if earlier(peer) && peer.Host == attempt.Host {
			return peer
		} else if earlier(peer) {
			anywhere = cmp.Or(anywhere, peer)
		}
	}
	return anywhere
}

// timed reports whether an attempt has a start and an end, in that order.
func timed(a *history.Attempt) bool { return a.Start > 0 && a.Finish >= a.Start }

func compareFinish(a, b *history.Attempt) int { return cmp.Compare(a.Finish, b.Finish) }

func byFinish(job *history.Job, kind history.Kind) []*history.Attempt {
	attempts := slices.DeleteFunc(slices.Collect(job.Attempts(kind)), func(a *history.Attempt) bool { return !timed(a) })
	slices.SortFunc(attempts, compareFinish)
	return attempts
}

func lastSuccess(attempts []*history.Attempt) *history.Attempt {
	for _, attempt := range slices.Backward(attempts) {
		if attempt.State == history.Succeeded {
			return attempt
		}
	}
	return nil
}
