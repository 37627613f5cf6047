package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// A digest stands for a multiset of lines.
type digest struct{ lines, sum uint64 }

// An order compares two lines by their keys.
type order func(a, b []byte) int

func keyOrder(a, b []byte) int {
	a, _ = cutField(a)
	b, _ = cutField(b)
	return bytes.Compare(a, b)
}

// scoreOrder is -k1,1 -k2,2nr.
func scoreOrder(a, b []byte) int {
	if c := keyOrder(a, b); c != 0 {
		return c
	}
	return cmp.Compare(score(b), score(a))
}

// score returns the second field. If that is no number, the digest will tell.
func score(line []byte) float64 {
	_, line = cutField(line)
	field, _ := cutField(line)
	n, _ := strconv.ParseFloat(string(field), 64)
	return n
}

func cutField(line []byte) (field, rest []byte) {
	field, rest, _ = bytes.Cut(line, []byte{'\t'})
	return field, rest
}

// lineReader is made once, since a child's peak memory is never reported as less than this process's.
var lineReader = sync.OnceValue(func() *bufio.Reader { return bufio.NewReaderSize(nil, 1<<20) })

// digestFile reads all lines of a file, and fails if they are not in the given order. A nil order allows any.
func digestFile(path string, compare order) (digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	var (
		d        digest
		previous []byte
		lines    = lineReader()
		table    = crc32.MakeTable(crc32.Castagnoli)
	)
	lines.Reset(file)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return d, nil
		}
		if err != nil {
			return d, fmt.Errorf("line %d: %w", d.lines+1, err)
		}
		if compare != nil {
			if d.lines > 0 && compare(previous, line) > 0 {
				return d, fmt.Errorf("line %d is out of order: %q follows %q", d.lines+1, line, previous)
			}
			previous = append(previous[:0], line...)
		}
		d.lines++
		d.sum += scramble(0, uint64(crc32.Checksum(line, table)))
	}
}

// digestOutput is digestFile for a file, or for all the parts in a folder.
func digestOutput(path string, compare order) (all digest, err error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, syscall.ENOTDIR) {
		return digestFile(path, compare)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "part-") {
			part, partErr := digestFile(filepath.Join(path, entry.Name()), compare)
			all, err = digest{all.lines + part.lines, all.sum + part.sum}, cmp.Or(err, partErr)
		}
	}
	return all, err
}
