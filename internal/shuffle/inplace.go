package shuffle

import (
	"unsafe"

	"kozo/internal/arena"
)

// Ref is one frame of a run in place.
type Ref struct{ at, column uint32 }

// RefSize is the memory that a run in place needs for each frame, beside the frame itself.
const RefSize = int(unsafe.Sizeof(Ref{}))

// SameKey stands for the bytes that a sort key shares with an equal one.
const SameKey = ^uint32(0)

// NewRef refers to the frame at an offset, whose sort key shares so many bytes with the one before it.
func NewRef(at, shared uint32) Ref {
	if shared == SameKey {
		return Ref{at, sameKey}
	}
	return Ref{at, min(shared/columnBytes, farColumn)}
}

// InPlace returns a run whose frames stay where they were collected, in the order of refs. That saves a copy of the
// map's output, and the merge reads each frame once either way. The run is empty until AddPartition is called.
func InPlace(frames []byte, refs []Ref) Run { return Run{frames: frames, refs: refs} }

// AddPartition gives a later partition the refs in a range, whose frames take up size bytes.
func (r *Run) AddPartition(partition, from, to, size int) {
	r.blocks = append(r.blocks, block{at: int64(from), refs: uint32(to - from), size: uint32(size), partition: int32(partition), inMemory: true})
}

// Reserve returns addresses at which to collect one run in place after another: enough for all that the store can
// keep, and extra bytes more. They are valid until the store is closed.
func (s *Store) Reserve(extra int) ([]byte, error) {
	mem, err := arena.Map(len(s.mem) + extra)
	s.reserving.Lock()
	defer s.reserving.Unlock()
	s.reserved = append(s.reserved, mem)
	return mem, err
}

// Adopt reports whether the store has room to keep so many reserved bytes, and if so counts them.
func (s *Store) Adopt(size int) bool { return s.claim(size) }

// Fetch brings the first reach bytes of the frame at an offset into the processor's cache. The caller keeps the result,
// so that the compiler keeps the reads. Many calls in a row wait for memory once.
func Fetch(frames []byte, at uint32, reach int) (sum byte) {
	frame := frames[at:min(int(at)+reach+1, len(frames))]
	for i := 0; i < len(frame); i += cacheLine {
		sum += frame[i]
	}
	return sum + frame[len(frame)-1]
}

// Reach is how much is worth fetching of each of so many frames that have a total size.
func Reach(size, frames int) int { return min(size/frames, 4*cacheLine) }

const cacheLine = 64
