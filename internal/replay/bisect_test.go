package replay

import (
	"math/rand/v2"
	"testing"
)

func TestSearchFindsTheRecordAndItsPartner(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		records := 1 + random.Int64N(1<<random.IntN(30))
		bad := 1 + random.Int64N(records)
		partner, runs := 1+random.Int64N(bad), 0
		if random.IntN(2) == 0 {
			partner = bad
		}
		s := search{repeats: repeats, run: func(s selection) outcome {
			if runs++; s.has(bad) && s.has(partner) {
				return failsAlike
			}
			return passes
		}}
		_, at, needs := s.narrow(records)
		if needs == 0 {
			needs = at
		}
		if at != bad || needs != partner || runs > 3*30+20 {
			t.Fatalf("of %d records, %d fails after %d; got %d after %d in %d runs", records, bad, partner, at, needs, runs)
		}
	}
}

func TestSearchSeldomBlamesARecordForChance(t *testing.T) {
	random, blamed := rand.New(rand.NewPCG(3, 4)), 0
	for range 1000 {
		s := search{repeats: repeats, run: func(selection) outcome { return outcome(random.IntN(2)) * failsAlike }}
		if _, at, _ := s.narrow(100_000); at > 0 {
			blamed++
		}
	}
	if blamed > 5 {
		t.Errorf("a record was blamed in %d of 1000 searches", blamed)
	}
}
