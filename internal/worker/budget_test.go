package worker

import (
	"testing"

	"kozo/internal/codec"
	"kozo/internal/shuffle"
)

func TestBudgetStaysWithinMemory(t *testing.T) {
	for _, limits := range []Limits{{Memory: 40 << 20}, {Memory: 256 << 20}, {Memory: 256 << 20, Slots: 8}, {Memory: 64 << 30, Slots: 16}} {
		for _, maps := range []int{1, 5000} {
			b := newBudget(limits, maps, 1, nil)
			all := b.slots + b.spare
			if used := ownMemory + maps*mapOverhead + b.kept + all*(slotOverhead+b.perMap()); int64(used) > limits.Memory {
				t.Errorf("%+v with %d maps uses %d bytes: %+v", limits, maps, used, b)
			}
			if limits.Slots > 0 && b.spare > 0 || b.perMap() < minSlotMemory || b.perReduce(1000) < minSlotMemory {
				t.Errorf("%+v with %d maps gives %+v", limits, maps, b)
			}
		}
	}
}

func TestBudgetLeavesRoomToCompress(t *testing.T) {
	b := newBudget(Limits{Memory: 256 << 20, Slots: 4}, 1, 1, codec.Bzip2)
	if used := ownMemory + b.kept + b.working + b.slots*codec.Bzip2.WriterMemory; int64(used) > b.memory {
		t.Errorf("%+v uses %d bytes", b, used)
	}
}

func TestBudgetLeavesRoomForTheListsOfManyReducers(t *testing.T) {
	const maps, reduces = 2000, 200
	b := newBudget(Limits{Memory: 64 << 20, Slots: 2}, maps, reduces, nil)
	if used := ownMemory + b.kept + b.working + maps*(mapOverhead+reduces*shuffle.ShareOverhead); int64(used) > b.memory || !b.frugal {
		t.Errorf("%+v uses %d bytes", b, used)
	}
}
