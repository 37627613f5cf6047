package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"kozo/internal/event"
)

// heavyKeys lists the keys with the most records in some reduces, the heaviest first. Only kozo records them.
func heavyKeys(reduces ...*task) []event.KeyCount {
	var keys []event.KeyCount
	for _, t := range reduces {
		if t.Facts != nil {
			keys = append(keys, t.Facts.HeavyKeys...)
		}
	}
	slices.SortStableFunc(keys, func(a, b event.KeyCount) int { return cmp.Compare(b.Records, a.Records) })
	return keys[:min(len(keys), 5)]
}

// heaviestKey is the records of a reduce's heaviest key. Without kozo's count, it is what is left once each other key
// has had the usual number.
func heaviestKey(t *task, usual float64) float64 {
	if keys := heavyKeys(t); len(keys) > 0 {
		return float64(keys[0].Records)
	}
	if t.groups <= 0 {
		return 0
	}
	if usual == 0 {
		return t.records / t.groups
	}
	return max(t.records-(t.groups-1)*usual, t.records/t.groups)
}

func describeKeys(keys []event.KeyCount, records float64) string {
	var shares []string
	for _, key := range keys[:min(len(keys), 3)] {
		if float64(key.Records) >= records/100 {
			shares = append(shares, fmt.Sprintf("%s has %s (%s)",
				strconv.Quote(clip(key.Key, 60)), many(float64(key.Records), "record"), percent(float64(key.Records), records)))
		}
	}
	if len(shares) == 0 {
		return ""
	}
	return "Of the heaviest keys, " + some(shares) + "."
}

// skew looks for a reduce that was long because it had the most input, and asks whether one key or many gave it that.
func (e *exam) skew() {
	s := &e.reduces
	records := sum(s.tasks, recordsOf)
	if !e.open(s) || records <= 0 {
		return
	}
	n := float64(len(s.tasks))
	mean := task{records: records / n, bytes: sum(s.tasks, bytesOf) / n, work: sum(s.tasks, lengthOf) / n}
	heavy := filter(s.tasks, func(t *task) bool {
		return n == 1 || !t.explained && t.sizeAgainst(&mean) >= 1.3 && lengthOf(t) >= 1.2*mean.work
	})
	if len(heavy) == 0 {
		return
	}
	attempts, worst := longestFirst(heavy), heavy[0]
	others := filter(s.tasks, func(t *task) bool { return t != worst && t.groups > 0 })
	usual := medianOf(others, func(t *task) float64 { return t.records / t.groups })
	key, c := heaviestKey(worst, usual), cut{tasks: len(s.tasks), slots: e.slotsFor(s), fixed: min(s.typical.copying, e.poll)}
	hot := key >= 2*usual && key >= (worst.records-(records-worst.records)/max(n-1, 1))/2
	if n == 1 { // With one key in all, one reducer is what the user meant.
		if hot = hot && worst.groups > 2; !hot {
			return
		}
		c.tasks, c.slots = e.reduceSlots(), e.reduceSlots()
	} else if hot = hot && (len(others) > 0 || worst.groups == 1 || key > worst.records/2); !hot {
		c.largest = key / records
	}
	at := imbalance
	if worst.sizeAgainst(&mean) >= bigFactor {
		at = plainFault
	}
	seconds, ok := e.adoptCut(s, c, at)
	if !ok {
		return
	}
	f := Finding{Cause: UnevenPartitions, Seconds: seconds, Attempts: attempts, Evidence: e.accounts(heavy)}
	if rest := filter(s.tasks, func(t *task) bool { return !slices.Contains(heavy[:min(len(heavy), maxNamed)], t) }); len(rest) > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("The other reduces typically took %s for %s under %s.",
			took(medianOf(rest, lengthOf)), many(medianOf(rest, recordsOf), "record"), many(max(medianOf(rest, groupsOf), 0), "key")))
	}
	if hot {
		e.hotKey(&f, worst, key, records)
	} else {
		e.unevenPartitions(&f, worst, records)
	}
	e.report(f)
}

func (e *exam) hotKey(f *Finding, worst *task, key, records float64) {
	f.Cause, f.Summary = HotKey, fmt.Sprintf("one key, or a very few, gave one reduce about %s of the records", percent(key, records))
	if keys := heavyKeys(worst); len(keys) > 0 {
		f.Summary = fmt.Sprintf("the key %s has %s of the records, and one reduce must take them all", strconv.Quote(clip(keys[0].Key, 60)), percent(key, records))
		keys = filter(heavyKeys(e.reduces.tasks...), func(k event.KeyCount) bool { return float64(k.Records) >= key/10 })
		for _, k := range keys {
			f.Keys = append(f.Keys, k.Key)
		}
		if len(keys) > 1 {
			f.Evidence = append(f.Evidence, describeKeys(keys, records))
		}
	}
	f.Advice = "No partitioner and no number of reducers can split a key. Drop it in the mapper if it is a filler, " +
		"or add a suffix to it and merge the pieces in a second job."
	if e.combinable() {
		f.Advice, f.Try = f.Advice+" A combiner would shrink it too, if it leaves the answer as it is.", e.tryCombiner()
	}
}

func (e *exam) unevenPartitions(f *Finding, worst *task, records float64) {
	f.Summary = fmt.Sprintf("one of %s got %s of the records, under many keys", many(len(e.reduces.tasks), "reduce"), percent(worst.records, records))
	if worst.groups < 0 {
		f.Summary = fmt.Sprintf("one of %s got %s of the records", many(len(e.reduces.tasks), "reduce"), percent(worst.records, records))
	}
	switch partitioner := cmp.Or(e.setting("mapred.partitioner.class"), e.setting("mapreduce.job.partitioner.class")); {
	case partitioner == "explicit":
		f.Advice = "The mapper picks the reducers. Make it share the keys out more evenly."
	case !e.wholeKeys():
		f.Advice = "The job partitions by a part of its key, or by a rule of its own, and that has too few or too uneven values. " +
			"Partition by more of the key, if the reducer allows it."
	case e.engine == onKozo:
		f.Advice, f.Fix = "Let kozo cut the sorted keys into ranges of equal size.", []string{"-partitioner balanced"}
	default:
		reduces := nextPrime(len(e.reduces.tasks))
		f.Advice = "The keys' hashes fall unevenly on this number of reducers. A different, prime number usually breaks the pattern; " +
			"if not, write a partitioner that suits the keys."
		f.Fix = e.reducerOptions(reduces)
	}
}

func nextPrime(after int) int {
	for n := after + 1; ; n++ {
		prime := n != 31 // Hadoop's hash multiplies by 31, so only a key's last byte would count.
		for d := 2; prime && d*d <= n; d++ {
			prime = n%d != 0
		}
		if prime {
			return n
		}
	}
}
