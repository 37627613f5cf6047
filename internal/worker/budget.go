package worker

import (
	"runtime"

	"golang.org/x/sys/unix"

	"kozo/internal/codec"
	"kozo/internal/shuffle"
)

// Limits are the user's bounds on one machine. A zero field means the default.
type Limits struct {
	Memory int64
	Slots  int
	// Scratch is the folder for spills and working folders.
	Scratch string
}

const (
	// assumedMemory stands in where the system does not say what is free.
	assumedMemory = 4 << 30
	// ownMemory is what kozo needs before any record, and slotOverhead what each slot adds in small buffers.
	ownMemory    = 24 << 20
	slotOverhead = 2 << 20
	// mapOverhead is a map's split, its record in the coordinator and its place in a merge.
	mapOverhead = 2 << 10
	// reduceOverhead is the pages through which a large reduce feeds its script and writes its part.
	reduceOverhead = 12 << 20
	// ownAddresses is the address space that Go and its threads take.
	ownAddresses = 2 << 30
	// A larger sort buffer is no faster than merging.
	maxSlotMemory = 256 << 20
	minSlotMemory = 1 << 20

	// filesPerSlot covers a script's three pipes while it starts, an input, a part, a log and three spill files.
	filesPerSlot = 14
	ownFiles     = 32
	// pipeQuota is half of what Linux lets a user hold in pipes before it makes new ones tiny.
	pipeQuota = 32 << 20
)

// budget divides a machine among a job's needs.
type budget struct {
	memory int64
	// spare slots come on top of slots, and take tasks that would otherwise make a last, thin wave.
	slots, spare int
	// working is the memory that all slots share for sorting and merging, and kept is the room for map output.
	working, kept int
	maxRecord     int
	pipeSize      int
	// frugal says that garbage must be collected early, because it could be a good part of the budget.
	frugal bool
}

// newBudget leaves each slot room to write parts with a codec, which may be nil.
func newBudget(limits Limits, maps, reduces int, parts *codec.Codec) budget {
	overhead := slotOverhead
	if parts != nil {
		overhead += parts.WriterMemory
	}
	b := budget{memory: limits.Memory, slots: limits.Slots}
	if b.memory == 0 {
		b.memory = max(freeMemory()/2, 2*ownMemory) // the other half is for the scripts and the page cache
	}
	if b.slots == 0 {
		cores := min(runtime.NumCPU(), runtime.GOMAXPROCS(0))
		most := max(int(b.memory-ownMemory)/(overhead+reduceOverhead+minSlotMemory), 2)
		b.slots = min(cores, most)
		b.spare = min(cores/2, most-b.slots)
	}
	var files unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &files) == nil {
		most := max((int(min(files.Cur, 1<<30))-ownFiles)/filesPerSlot, 1)
		b.slots = min(b.slots, most)
		b.spare = min(b.spare, most-b.slots)
	}
	all := b.slots + b.spare
	// A small map has records for few reducers, so the lists' worst case may take only part of the room.
	lists := maps*mapOverhead + min(maps*reduces*shuffle.ShareOverhead, int(b.memory)/4)
	b.frugal = int64(lists) > b.memory/8
	usable := max(int(b.memory)-ownMemory-all*overhead-lists, 0)
	b.working = max(min(usable*3/4, all*maxSlotMemory), all*minSlotMemory)
	b.kept = max(usable-b.working, 0)
	// Each slot reserves addresses for all that may be kept, which counts under ulimit -v.
	var addresses unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &addresses) == nil {
		room := max(int(min(addresses.Cur, 1<<46))-ownAddresses, 0) / 4
		b.working = max(min(b.working, room/2), all*minSlotMemory)
		b.kept = min(b.kept, room/(all+1))
	}
	b.maxRecord = int(min(max(b.memory/16, 16<<20), 256<<20))
	for b.pipeSize = 1 << 20; b.pipeSize > 64<<10 && 2*all*b.pipeSize > pipeQuota; {
		b.pipeSize /= 2
	}
	return b
}

// perMap is the working memory of each map.
func (b budget) perMap() int { return b.working / (b.slots + b.spare) }

// perReduce is the working memory of each of so many reduces.
func (b budget) perReduce(reduces int) int {
	share := b.working / min(reduces, b.slots+b.spare)
	return max(share-reduceOverhead, min(share, 2*minSlotMemory))
}
