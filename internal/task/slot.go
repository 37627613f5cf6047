package task

import (
	"cmp"

	"kozo/internal/arena"
	"kozo/internal/job"
	"kozo/internal/shuffle"
	"kozo/internal/sorter"
	"kozo/internal/workdir"
)

// Slot runs one attempt at a time, and keeps its working folder and its memory from one to the next.
type Slot struct {
	setup  *Setup
	number int
	folder *workdir.Folder

	// memory is what the attempts may use, of which mem is the part for sorting and merging.
	memory int
	mem    []byte
	// temp holds runs that die with the attempt: a combiner's input, and the first passes of a long merge.
	temp   *shuffle.Store
	buffer *sorter.Buffer
	// writer writes a combiner's output.
	writer *shuffle.Writer
}

// NewSlot returns a slot that holds nothing until it is used.
func NewSlot(setup *Setup, number int) *Slot {
	return &Slot{setup: setup, number: number}
}

// Folder returns the slot's working folder.
func (s *Slot) Folder() (folder *workdir.Folder, err error) {
	if s.folder == nil {
		s.folder, err = s.setup.Files.NewFolder(s.number)
	}
	return s.folder, err
}

// SetMemory says how much the next attempts may use, and frees what the slot holds if that is a change.
func (s *Slot) SetMemory(bytes int) {
	if bytes == s.memory {
		return
	}
	if s.buffer != nil {
		s.buffer.Close()
	}
	arena.Unmap(s.mem)
	if s.temp != nil {
		s.temp.Close()
	}
	s.memory, s.mem, s.temp, s.buffer, s.writer = bytes, nil, nil, nil, nil
}

// reserve maps the slot's memory: some for temporary runs, and the rest, up to limit, for sorting and merging.
func (s *Slot) reserve(forTemp, limit int) (err error) {
	if s.mem != nil {
		return nil
	}
	if s.temp, err = shuffle.NewStore(forTemp, s.setup.Scratch); err != nil {
		return err
	}
	s.mem, err = arena.Map(min(s.memory-forTemp, limit))
	return err
}

// sortBuffer returns the slot's buffer, empty.
func (s *Slot) sortBuffer() (*sorter.Buffer, error) {
	if s.buffer != nil {
		s.buffer.Reset()
		return s.buffer, nil
	}
	j := s.setup.Job
	forTemp := 0
	if j.Combiner != nil {
		forTemp = s.memory / 2
	}
	if err := s.reserve(forTemp, int(min(cmp.Or(j.SortBytes, sorter.MaxMemory), sorter.MaxMemory))); err != nil {
		return nil, err
	}
	runs, rules := s.setup.Runs, sorter.Rules{Order: j.Order, Partitioner: j.Partitioner, Partitions: j.Reduces, Lane: s.number}
	if j.Partitioning == job.Balanced {
		rules.Partitions, rules.Indexed = 1, true
	}
	if j.Combiner != nil {
		runs, s.writer = s.temp, shuffle.NewWriter(s.setup.Runs)
		s.writer.Indexed, s.writer.Lane, rules.Transient = rules.Indexed, s.number, true
	}
	var err error
	s.buffer, err = sorter.NewBuffer(rules, s.mem, runs)
	return s.buffer, err
}
