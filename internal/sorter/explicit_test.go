package sorter

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kozo/internal/record"
	"kozo/internal/shuffle"
)

func TestExplicitSendsEachRecordWhereItsLineSays(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			want := make([][]string, 1+r.IntN(4))
			buffer := newBuffer(t, Rules{Partitions: len(want)}, 4096<<r.IntN(10), newStore(t, r.IntN(300_000)))
			sink := Explicit{Buffer: buffer, Fields: tabbed}
			for lines := range slices.Chunk(randomLines(r), 1+r.IntN(500)) {
				var numbered []byte
				for _, line := range lines {
					partition := r.IntN(len(want))
					want[partition], numbered = append(want[partition], line), fmt.Appendf(numbered, "%d\t%s", partition, line)
				}
				add := []func(record.Sink, []byte, record.Fields) error{record.Sink.AddLines, record.AddEach}[r.IntN(2)]
				if err := add(sink, numbered, tabbed); err != nil {
					t.Fatal(err)
				}
			}
			result, err := buffer.Finish()
			if err != nil {
				t.Fatal(err)
			}
			for partition, lines := range want {
				slices.SortStableFunc(lines, func(a, b string) int { return bytes.Compare(keyOf(a), keyOf(b)) })
				checkMerge(t, r, shuffle.AppendPartition(nil, result.Runs, partition), lines)
			}
		})
	}
}

func TestExplicitRefusesWhatIsNoReducersNumber(t *testing.T) {
	sink := Explicit{Buffer: newBuffer(t, Rules{Partitions: 2}, 4096, newStore(t, 0)), Fields: tabbed}
	for _, first := range []string{"2", "-1", "one", ""} {
		err := sink.AddLines([]byte("1\tk\tv\n"+first+"\tk\tv\n"), tabbed)
		if !strings.Contains(fmt.Sprint(err), fmt.Sprintf("first field is %q", first)) {
			t.Errorf("%q gave %v", first, err)
		}
	}
}
