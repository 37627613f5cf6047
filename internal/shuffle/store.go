package shuffle

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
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

// Store keeps blocks in memory while it has room, and then in scratch files. They have no names, so their space
// is freed however the process ends. A Store is safe for concurrent use.
type Store struct {
	mem []byte
	// claimed counts all that is kept in memory: the filled part of mem, and the runs in place.
	claimed, filled atomic.Int64
	dir             string
	files           [lanes]spillFile

	reserving sync.Mutex
	reserved  [][]byte
}

type spillFile struct {
	create sync.Once
	file   *os.File
	err    error
	used   atomic.Int64
}

// NewStore returns a store with room for so many bytes in memory, which spills into dir.
func NewStore(room int, dir string) (s *Store, err error) {
	s = &Store{dir: dir}
	if room > 0 {
		s.mem, err = arena.Map(room)
	}
	return s, err
}

func (s *Store) claim(size int) bool { return s.claimed.Add(int64(size)) <= int64(len(s.mem)) }

// put keeps a copy of page, and returns a block with its place.
func (s *Store) put(page []byte, lane int) (block, error) {
	size := int64(len(page))
	if s.claim(len(page)) {
		end := s.filled.Add(size)
		copy(s.mem[end-size:], page)
		return block{at: end - size, inMemory: true}, nil
	}
	f := &s.files[lane%lanes]
	f.create.Do(func() {
		if f.file, f.err = os.CreateTemp(s.dir, "spill"); f.err == nil {
			f.err = os.Remove(f.file.Name())
		}
	})
	place, err := block{at: f.used.Add(size) - size, lane: uint8(lane % lanes)}, f.err
	if err == nil {
		_, err = f.file.WriteAt(page, place.at)
	}
	if err != nil {
		return block{}, fmt.Errorf("%w: %w", ErrSpill, err)
	}
	return place, nil
}

// load returns a block's bytes, reading them into buf if they are on disk.
func (s *Store) load(b block, buf []byte) ([]byte, error) {
	if b.inMemory {
		return s.mem[b.at : b.at+int64(b.size)], nil
	}
	buf = buf[:b.size]
	file := s.files[b.lane].file
	if _, err := file.ReadAt(buf, b.at); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if checksum(buf) != b.checksum {
		return nil, fmt.Errorf("%w: wrong checksum at byte %d of %s", ErrDamaged, b.at, file.Name())
	}
	return buf, nil
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Clear forgets every block. Nothing else may be using the store.
func (s *Store) Clear() error {
	s.claimed.Store(0)
	s.filled.Store(0)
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
