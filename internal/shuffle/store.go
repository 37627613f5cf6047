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

// Store keeps blocks in memory while it has room, and then in one scratch file. The file has no name, so its space
// is freed however the process ends. A Store is safe for concurrent use.
type Store struct {
	mem []byte
	// claimed counts all that is kept in memory: the filled part of mem, and the runs in place.
	claimed, filled atomic.Int64
	file            func() (*os.File, error)
	fileUsed        atomic.Int64
	opened          atomic.Pointer[os.File]

	reserving sync.Mutex
	reserved  [][]byte
}

// NewStore returns a store with room for so many bytes in memory, which spills into dir.
func NewStore(room int, dir string) (*Store, error) {
	s := &Store{}
	s.file = sync.OnceValues(func() (*os.File, error) {
		file, err := os.CreateTemp(dir, "spill")
		if err != nil {
			return nil, err
		}
		s.opened.Store(file)
		return file, os.Remove(file.Name())
	})
	var err error
	if room > 0 {
		s.mem, err = arena.Map(room)
	}
	return s, err
}

func (s *Store) claim(size int) bool { return s.claimed.Add(int64(size)) <= int64(len(s.mem)) }

// put keeps a copy of page and returns where it is.
func (s *Store) put(page []byte) (at int64, inMemory bool, err error) {
	size := int64(len(page))
	if s.claim(len(page)) {
		end := s.filled.Add(size)
		copy(s.mem[end-size:], page)
		return end - size, true, nil
	}
	file, err := s.file()
	if err == nil {
		at = s.fileUsed.Add(size) - size
		_, err = file.WriteAt(page, at)
	}
	if err != nil {
		return 0, false, fmt.Errorf("%w: %w", ErrSpill, err)
	}
	return at, false, nil
}

// load returns a block's bytes, reading them into buf if they are on disk.
func (s *Store) load(b block, buf []byte) ([]byte, error) {
	if b.inMemory {
		return s.mem[b.at : b.at+int64(b.size)], nil
	}
	buf = buf[:b.size]
	file := s.opened.Load()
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
	if s.fileUsed.Swap(0) == 0 {
		return nil
	}
	return s.opened.Load().Truncate(0)
}

// Close frees the store's memory and disk space.
func (s *Store) Close() {
	for _, mem := range append(s.reserved, s.mem) {
		arena.Unmap(mem)
	}
	s.mem, s.reserved = nil, nil
	if file := s.opened.Load(); file != nil {
		_ = file.Close() // nothing in it is needed again
	}
}
