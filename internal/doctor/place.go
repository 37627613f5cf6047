package doctor

import (
	"cmp"
	"slices"

	"kozo/internal/history"
)

// place is where an attempt ran: a host and, in a cluster run of kozo's, one of the workers that may share it.
type place struct{ host, worker string }

func (p place) String() string {
	if p.worker == "" {
		return p.host
	}
	return p.worker + " (" + p.host + ")"
}

func hostOf(attempt *history.Attempt) place { return place{host: attempt.Host} }

func (e *exam) placeOf(attempt *history.Attempt) place {
	if e.asked == nil || attempt.Facts == nil {
		return hostOf(attempt)
	}
	return place{attempt.Host, attempt.Facts.Worker}
}

// placesOf lists where some attempts ran, the place with the most first, and gives their counts.
func placesOf(attempts []*history.Attempt, where func(*history.Attempt) place) ([]place, map[place]int) {
	var places []place
	counts := map[place]int{}
	for _, attempt := range attempts {
		p := where(attempt)
		if counts[p]++; counts[p] == 1 && p != (place{}) {
			places = append(places, p)
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(counts[b], counts[a]) })
	return places, counts
}

// places lists all that ran a map or a reduce, by name.
func (e *exam) places(where func(*history.Attempt) place) []place {
	places, _ := placesOf(slices.Collect(e.job.Attempts(history.Map, history.Reduce)), where)
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.worker, b.worker)) })
	return places
}

func namesOf(places []place) []string {
	names := make([]string, len(places))
	for i, p := range places {
		names[i] = p.String()
	}
	return names
}

// blame names places in a finding.
func (f *Finding) blame(places []place) {
	named := map[string]bool{}
	for _, p := range places {
		if f.Workers = append(f.Workers, p.worker); !named[p.host] {
			f.Hosts, named[p.host] = append(f.Hosts, p.host), true
		}
	}
}
