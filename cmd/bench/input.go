package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// An input is a folder of files of equal size.
type input struct {
	shape   shape
	files   int
	size    int64 // of each file, before compression
	gzipped bool
}

func file(s shape, size int64) input { return input{shape: s, files: 1, size: size} }

// scaled changes the number of files where that is the point of the input, and otherwise their size.
func (in input) scaled(scale float64) input {
	if in.files > 100 {
		in.files = max(1, int(float64(in.files)*scale))
	} else {
		in.size = max(1, int64(float64(in.size)*scale))
	}
	return in
}

func (in input) name(seed uint64) string {
	name := fmt.Sprintf("%s-%dx%d-seed%d", in.shape.name, in.files, in.size, seed)
	if in.gzipped {
		name += "-gzip"
	}
	return name
}

func (in input) generate(dir string, seed uint64) error {
	g := newGenerator(seed, in.size*int64(in.files))
	for i := range in.files {
		if err := in.writeFile(filepath.Join(dir, fmt.Sprintf("%04d.txt", i)), g); err != nil {
			return err
		}
	}
	return nil
}

func (in input) writeFile(path string, g *generator) error {
	if in.gzipped {
		path += ".gz"
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if in.gzipped {
		packed := gzip.NewWriter(file)
		return errors.Join(in.writeLines(packed, g), packed.Close(), file.Close())
	}
	return errors.Join(in.writeLines(file, g), file.Close())
}

func (in input) writeLines(w io.Writer, g *generator) error {
	out := bufio.NewWriterSize(w, int(min(in.size, 1<<20)))
	var line []byte
	for written := int64(0); written < in.size; written += int64(len(line)) {
		line = in.shape.append(g, line[:0])
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// cached makes a folder with fill, unless an earlier run made all of it.
func cached(dir string, fill func(dir string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	log.Printf("making %s", dir)
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := fill(partial); err != nil {
		return fmt.Errorf("make %s: %w", dir, err)
	}
	return os.Rename(partial, dir)
}
