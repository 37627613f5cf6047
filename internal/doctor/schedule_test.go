package doctor

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"testing"

	"kozo/internal/history"
)

// randomTries makes a job with retries, races, stragglers and reduces that start early.
func randomTries(random *rand.Rand) []try {
	lengths := make([]float64, 1+random.IntN(40))
	for i := range lengths {
		lengths[i] = 1 + math.Round(random.ExpFloat64()*20)
	}
	tries := waves(1+random.IntN(4), lengths...)
	for i := range lengths {
		tries[i].counters["MAP_INPUT_RECORDS"], tries[i].counters["SPILLED_RECORDS"] = random.Int64N(3)*1e6, 1e6+random.Int64N(2)*1e6
		first := tries[i]
		switch again := first.with(func(a *try) { a.number = 1 }); random.IntN(10) {
		case 0:
			again.start, again.end, tries[i].status = first.end+2, first.end+9, "FAILED"
			tries = append(tries, again)
		case 1:
			again.start, tries[i].status = (first.start+first.end)/2, "KILLED"
			tries = append(tries, again)
		}
	}
	mapsEnd := lastEnd(tries)
	for i := range random.IntN(8) {
		start := 5 + random.Float64()*mapsEnd
		shuffled := max(start+2, mapsEnd) + random.ExpFloat64()*5
		tries = append(tries, reduceTry(i, host(i%3), start, shuffled, shuffled+random.ExpFloat64()*30).with(func(a *try) {
			a.counters["REDUCE_INPUT_RECORDS"], a.counters["REDUCE_INPUT_GROUPS"] = random.Int64N(4)*1e6, random.Int64N(100)
			a.counters["REDUCE_OUTPUT_RECORDS"] = a.counters["REDUCE_INPUT_GROUPS"]
		}))
	}
	return tries
}

func TestAnUnchangedScheduleReplaysToTheJobsOwnTime(t *testing.T) {
	for seed := range uint64(300) {
		tries := randomTries(rand.New(rand.NewPCG(seed, 0)))
		for _, job := range []*history.Job{hadoop1(t, tries), yarn(t, tries)} {
			if got, want := newExam(job).layOut().replay(), lastEnd(tries); math.Abs(got-want) > 0.01 {
				t.Errorf("seed %d: the replay ends at %.3f, and the job at %.3f", seed, got, want)
			}
		}
	}
}

// damage gives some attempts the clocks and the gaps of real histories.
func damage(job *history.Job, random *rand.Rand) {
	states := []history.State{history.Succeeded, history.Succeeded, history.Succeeded, history.Failed, history.Killed, history.Unfinished}
	job.State = states[random.IntN(len(states))]
	job.Submit += history.Millis(random.IntN(2) * random.IntN(1e5))
	if random.IntN(3) == 0 {
		job.Run = &history.Run{Workers: make([]history.Worker, random.IntN(2))}
	}
	for attempt := range job.Attempts(history.Map, history.Reduce) {
		switch random.IntN(20) {
		case 0:
			attempt.Start = 0
		case 1:
			attempt.Finish, attempt.State = 0, history.Unfinished
		case 2:
			attempt.Start += history.Millis(random.IntN(2e5) - 1e5)
		case 3:
			attempt.Finish = attempt.Start
		case 4:
			attempt.Counters, attempt.Host = history.Counters{}, ""
		case 5:
			attempt.ShuffleDone, attempt.State = 0, states[random.IntN(len(states))]
		}
	}
}

func TestNoClockOrGapGivesNonsense(t *testing.T) {
	nonsense := regexp.MustCompile(`NaN|Inf|%!|(^|[ (])-\d|\b([2-9]\d\d|1[1-9]\d|10[1-9]|\d{4,})%`)
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 1))
		job := []func(testing.TB, []try) *history.Job{hadoop1, func(t testing.TB, tries []try) *history.Job { return yarn(t, tries) }}[seed%2](t, randomTries(random))
		damage(job, random)
		d := Diagnose(job)
		if _, err := json.Marshal([]any{d, Compare(job, job)}); err != nil || nonsense.MatchString(textOf(d)) {
			t.Fatalf("seed %d: %v, %q in:\n%s", seed, err, nonsense.FindString(textOf(d)), textOf(d))
		}
		seconds, causes := 0.0, map[Cause]bool{}
		for _, f := range d.Findings {
			if seconds += f.Seconds; causes[f.Cause] || f.Seconds < 0 || seconds > d.Elapsed.Seconds()+0.01 {
				t.Fatalf("seed %d, in %s:\n%s", seed, d.Elapsed, textOf(d))
			}
			causes[f.Cause] = true
		}
		path := CriticalPath(job)
		for i := 1; i < len(path); i++ {
			if path[i].From < path[i-1].Attempt.Finish {
				t.Fatalf("seed %d: %s begins before %s ends", seed, path[i].Attempt.ID, path[i-1].Attempt.ID)
			}
		}
	}
}

func TestCriticalPathAvoidsAWrongClock(t *testing.T) {
	path := CriticalPath(hadoop1(t, []try{mapTry(0, host(0), -110, -100), mapTry(1, host(1), 5, 65)}))
	if len(path) != 1 || path[0].Attempt.Host != host(1) {
		t.Errorf("got %+v", path)
	}
}

func BenchmarkDiagnose100000(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths := make([]float64, 100_000)
	for i := range lengths {
		lengths[i] = 30 + 10*random.Float64()
	}
	job := yarn(b, thenReduces(waves(50, lengths...), like(100, 60)...))
	b.ReportAllocs()
	for b.Loop() {
		Diagnose(job)
	}
}
