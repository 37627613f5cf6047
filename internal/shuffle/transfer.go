package shuffle

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"
)

// A run of one partition travels as its blocks, and then a header of zeros. Each block has three little-endian numbers
// of 32 bits before it, and is compressed with S2 if it is sent shorter than it is:
//
//	size | size as sent | CRC-32C of the frames | bytes
const (
	blockHeaderSize = 12
	maxBlockSize    = 1 << 30
)

// Sender writes runs to a stream.
type Sender struct {
	W      io.Writer
	Packer *Packer

	page, packed []byte
	sum          byte // of what was fetched
}

// Send writes a run that has one partition.
func (s *Sender) Send(run Run) error {
	send := s.sendBlocks
	if run.refs != nil {
		send = s.sendInPlace
	}
	if err := send(run); err != nil {
		return err
	}
	_, err := s.W.Write(make([]byte, blockHeaderSize))
	return err
}

func (s *Sender) sendBlocks(run Run) error {
	s.page = slices.Grow(s.page[:0], run.bufferSize())
	for len(run.blocks) > 0 {
		frames, err := run.shift(s.page)
		if err == nil {
			err = s.sendBlock(frames)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sendInPlace copies the frames in order, and moves each one's column from its ref to its header.
func (s *Sender) sendInPlace(run Run) error {
	b := run.blocks[0]
	reach := Reach(int(b.size), int(b.refs))
	s.page = s.page[:0]
	for batch := range slices.Chunk(run.refs[b.at:][:b.refs], fetchFrames) {
		for _, ref := range batch {
			s.sum += Fetch(run.frames, ref.at, reach)
		}
		for _, ref := range batch {
			frame := run.frames[ref.at:]
			frame = frame[:layoutOf(frame).end]
			if len(s.page)+len(frame) > pageSize {
				if err := s.sendBlock(s.page); err != nil {
					return err
				}
				s.page = s.page[:0]
			}
			at := len(s.page)
			s.page = append(s.page, frame...)
			binary.LittleEndian.PutUint64(s.page[at:], binary.LittleEndian.Uint64(frame)|uint64(ref.column)<<columnShift)
		}
	}
	return s.sendBlock(s.page)
}

func (s *Sender) sendBlock(frames []byte) error {
	if len(frames) == 0 {
		return nil
	}
	sent := frames
	if s.Packer.worthTrying(len(frames)) {
		began := time.Now()
		s.packed = s2.Encode(s.packed[:cap(s.packed)], frames)
		s.Packer.packed(len(frames), len(s.packed), time.Since(began))
		if len(s.packed) < len(frames) {
			sent = s.packed
		}
	}
	header := make([]byte, 0, blockHeaderSize)
	for _, number := range []uint32{uint32(len(frames)), uint32(len(sent)), checksum(frames)} {
		header = binary.LittleEndian.AppendUint32(header, number)
	}
	began := time.Now()
	if _, err := s.W.Write(header); err != nil {
		return err
	}
	_, err := s.W.Write(sent)
	s.Packer.sent(len(sent), time.Since(began))
	return err
}

// Receiver reads runs from a stream.
type Receiver struct {
	R io.Reader

	sent, unpacked []byte
}

// Receive puts the next run in a store, as partition 0. An error of the store's matches ErrSpill.
func (r *Receiver) Receive(store *Store) (Run, error) {
	run := Run{store: store}
	for {
		frames, err := r.receiveBlock()
		if err != nil || len(frames) == 0 {
			return run, err
		}
		run.blocks = append(run.blocks, block{size: uint32(len(frames))})
		if err := store.put(frames, run.blocks[len(run.blocks)-1:], 0); err != nil {
			return Run{}, err
		}
	}
}

func (r *Receiver) receiveBlock() (frames []byte, err error) {
	var header [blockHeaderSize]byte
	if _, err := io.ReadFull(r.R, header[:]); err != nil {
		return nil, fmt.Errorf("read a block's header: %w", err)
	}
	size, sent := int(binary.LittleEndian.Uint32(header[:])), int(binary.LittleEndian.Uint32(header[4:]))
	if sent > size || size > maxBlockSize {
		return nil, fmt.Errorf("a block of %d bytes came as %d", size, sent)
	}
	r.sent = slices.Grow(r.sent[:0], sent)[:sent]
	if _, err := io.ReadFull(r.R, r.sent); err != nil {
		return nil, fmt.Errorf("read a block: %w", err)
	}
	if frames = r.sent; sent < size {
		if r.unpacked, err = s2.Decode(r.unpacked[:cap(r.unpacked)], r.sent); err != nil {
			return nil, fmt.Errorf("unpack a block: %w", err)
		}
		frames = r.unpacked
	}
	if checksum(frames) != binary.LittleEndian.Uint32(header[8:]) {
		return nil, fmt.Errorf("a block of %d bytes came with the wrong checksum", size)
	}
	return frames, nil
}
