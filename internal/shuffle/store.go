package shuffle

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"kozo/internal/arena"
)

var (
	// ErrSpill says that data could not be written to the scratch file.
	ErrSpill = errors.New("spill map output")
	// ErrDamaged says that spilled data did not come back as it was written.
	ErrDamaged = errors.New("a spill file is damaged")
)

// lanes is the most scratch files that a store has. The kernel lets one thread at a time write to a file, so writers
// that work at once each take a lane. That also keeps a run in one piece on the disk.
const lanes = 64

// packFrom is how much is spilled before blocks are compressed. The page cache takes less without waiting for the disk.
const packFrom = 1 << 30

// Store keeps blocks in memory while it has room, and then in scratch files. They have no names, so their space
// is freed however the process ends. A Store is safe for concurrent use.
type Store struct {
	mem []byte
	// claimed counts all that is kept in memory: the filled part of mem, and the runs in place.
	claimed, filled atomic.Int64
	dir             string
	files           [lanes]spillFile
	spilled         atomic.Int64
	packFrom        int64

	reserving sync.Mutex
	reserved  [][]byte
}

// NewStore returns a store with room for so many bytes in memory, which spills into dir.
func NewStore(room int, dir string) (s *Store, err error) {
	s = &Store{dir: dir, packFrom: packFrom}
	if room > 0 {
		s.mem, err = arena.Map(room)
	}
	return s, err
}

// claim counts a refused size too, so that a store which has begun to spill keeps no scraps of later runs.
func (s *Store) claim(size int) bool { return s.claimed.Add(int64(size)) <= int64(len(s.mem)) }

// put keeps a copy of a page, which holds the blocks one after another, and sets their places.
func (s *Store) put(page []byte, blocks []block, lane int) error {
	size := int64(len(page))
	if s.claim(len(page)) {
		at := s.filled.Add(size) - size
		copy(s.mem[at:], page)
		for i := range blocks {
			blocks[i].at, blocks[i].inMemory, at = at, true, at+int64(blocks[i].size)
		}
		return nil
	}
	for i := range blocks {
		blocks[i].lane = uint8(lane % lanes)
	}
	if err := s.files[lane%lanes].write(s.dir, page, blocks, s.spilled.Add(size) > s.packFrom); err != nil {
		return fmt.Errorf("%w: %w", ErrSpill, err)
	}
	return nil
}

// load returns a block's bytes, reading them into buf if they are on disk.
func (s *Store) load(b block, buf []byte) ([]byte, error) {
	if b.inMemory {
		return s.mem[b.at : b.at+int64(b.size)], nil
	}
	if err := s.files[b.lane].read(b, buf[:b.size]); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return buf[:b.size], nil
}

// Clear forgets every block. Nothing else may be using the store.
func (s *Store) Clear() error {
	s.claimed.Store(0)
	s.filled.Store(0)
	s.spilled.Store(0)
	for i := range s.files {
		if f := &s.files[i]; f.used.Swap(0) > 0 && f.err == nil {
			if err := f.file.Truncate(0); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close frees the store's memory and disk space.
func (s *Store) Close() {
	// Giving back gigabytes takes the kernel a while, which one core should not spend alone.
	var freeing sync.WaitGroup
	for _, mem := range append(s.reserved, s.mem) {
		freeing.Go(func() { arena.Unmap(mem) })
	}
	for i := range s.files {
		if file := s.files[i].file; file != nil {
			freeing.Go(func() { file.Close() })
		}
	}
	freeing.Wait()
	s.mem, s.reserved = nil, nil
}
