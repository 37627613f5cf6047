package workdir

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"kozo/internal/problem"
	"kozo/internal/store"
)

type unpacker func(to sink, archive *io.SectionReader) error

// unpackerFor goes by the name alone, as Hadoop does. It returns nil for a name that is no archive's.
func unpackerFor(name string) unpacker {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".jar"):
		return unzip
	case strings.HasSuffix(name, ".tar"), strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return untar
	}
	return nil
}

func (s sink) unpack(name string, from store.Location, size int64, unpack unpacker) error {
	archive, err := from.Store.Open(s.ctx, from.Path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := s.root.Mkdir(name, 0o700); err != nil {
		return err
	}
	if s.root, err = s.root.OpenRoot(name); err != nil {
		return err
	}
	defer s.root.Close()
	if err := unpack(s, io.NewSectionReader(archive, 0, size)); err != nil {
		return fmt.Errorf("unpack: %w", err)
	}
	return nil
}

func untar(to sink, archive *io.SectionReader) error { return untarStream(to, archive) }

func untarStream(to sink, archive io.Reader) error {
	buffered := bufio.NewReaderSize(archive, 256<<10)
	var stream io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		inflated, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		stream = inflated
	}
	entries := tar.NewReader(stream)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // gzip's checksum comes last
			return err
		}
		if err != nil {
			return err
		}
		if err := to.entry(header, entries); err != nil {
			return err
		}
	}
}

func unzip(to sink, archive *io.SectionReader) error {
	entries, err := zip.NewReader(archive, archive.Size())
	if err != nil {
		return err
	}
	for _, file := range entries.File {
		if err := unzipEntry(to, file); err != nil {
			return err
		}
	}
	return nil
}

func unzipEntry(to sink, file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer content.Close()
	header := tar.Header{Typeflag: tar.TypeReg, Name: file.Name, Mode: int64(file.Mode().Perm()), ModTime: file.Modified}
	switch {
	case file.Mode().IsDir():
		header.Typeflag = tar.TypeDir
	case file.Mode()&fs.ModeSymlink != 0:
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, string(target)
	}
	return to.entry(&header, content)
}

// entry writes one member of an archive. A link may point anywhere, as a virtualenv's does to its interpreter,
// but nothing is written through one that leaves the root. Devices and pipes are left out.
func (s sink) entry(header *tar.Header, content io.Reader) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	name := memberPath(header.Name)
	if !filepath.IsLocal(name) {
		return problem.New(problem.Launch, "the entry %q leads outside the archive's folder", header.Name).
			WithFix("pack it again from inside the folder: tar -C FOLDER -czf NAME.tgz .")
	}
	mode := fs.FileMode(header.Mode & 0o777)
	var create func() error
	switch header.Typeflag {
	case tar.TypeDir:
		return s.root.MkdirAll(name, mode|0o700)
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		create = func() error { return s.file(name, mode, header.ModTime, content) }
	case tar.TypeSymlink:
		create = func() error { return s.root.Symlink(header.Linkname, name) }
	case tar.TypeLink:
		if memberPath(header.Linkname) == name {
			return nil // tar stores a file that it was given twice as a link to itself
		}
		create = func() error { return s.root.Link(memberPath(header.Linkname), name) }
	default:
		return nil
	}
	err := create()
	switch {
	case errors.Is(err, fs.ErrNotExist): // archives need not list their folders
		err = s.root.MkdirAll(path.Dir(name), 0o755)
	case errors.Is(err, fs.ErrExist): // a later entry replaces an earlier one
		err = s.root.Remove(name)
	default:
		return err
	}
	if err != nil {
		return err
	}
	return create()
}

// memberPath drops leading slashes, as tar does.
func memberPath(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }
