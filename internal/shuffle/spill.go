package shuffle

import (
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
)

// spillFile is one lane of a store on disk. It is made when it is first written to.
type spillFile struct {
	create sync.Once
	file   *os.File
	err    error
	used   atomic.Int64
	// respite is how many more pages are written as they are, after one that did not shrink enough.
	respite atomic.Int32
}

// packedPages holds buffers for compressed bytes.
var packedPages = sync.Pool{New: func() any { return new([]byte) }}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// write appends a page of blocks, and sets their places. It compresses them if it may, and if that saves a third.
func (f *spillFile) write(dir string, page []byte, blocks []block, mayPack bool) error {
	f.create.Do(func() {
		if f.file, f.err = os.CreateTemp(dir, "spill"); f.err == nil {
			f.err = os.Remove(f.file.Name())
		}
	})
	if f.err != nil {
		return f.err
	}
	packed := false
	if mayPack && f.respite.Add(-1) < 0 {
		buffer := packedPages.Get().(*[]byte)
		defer packedPages.Put(buffer)
		*buffer = pack((*buffer)[:0], page, blocks)
		if packed = len(*buffer) < len(page)/3*2; packed {
			page = *buffer
			f.respite.Store(0)
		} else {
			f.respite.Store(probeInterval)
		}
	}
	start, offset := f.used.Add(int64(len(page)))-int64(len(page)), 0
	for i := range blocks {
		b := &blocks[i]
		if !packed {
			b.stored = b.size
		}
		b.at, b.checksum = start+int64(offset), checksum(page[offset:][:b.stored])
		offset += int(b.stored)
	}
	_, err := f.file.WriteAt(page, start)
	return err
}

// pack appends each block of a page, compressed if that makes it shorter, and notes how long it has become.
func pack(dst, page []byte, blocks []block) []byte {
	for i := range blocks {
		frames := page[:blocks[i].size]
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(frames)))
		stored := len(s2.Encode(dst[len(dst):cap(dst)], frames))
		if stored >= len(frames) {
			stored = copy(dst[len(dst):cap(dst)], frames)
		}
		blocks[i].stored, dst, page = uint32(stored), dst[:len(dst)+stored], page[len(frames):]
	}
	return dst
}

// read fills frames, which has the block's size.
func (f *spillFile) read(b block, frames []byte) error {
	stored := frames
	if b.stored < b.size {
		buffer := packedPages.Get().(*[]byte)
		defer packedPages.Put(buffer)
		*buffer = slices.Grow((*buffer)[:0], int(b.stored))
		stored = (*buffer)[:b.stored]
	}
	if _, err := f.file.ReadAt(stored, b.at); err != nil {
		return err
	}
	if checksum(stored) != b.checksum {
		return fmt.Errorf("wrong checksum at byte %d of %s", b.at, f.file.Name())
	}
	if b.stored == b.size {
		return nil
	}
	_, err := s2.Decode(frames, stored)
	return err
}
