package history

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

const (
	binaryMarker = "Avro-Binary\n"
	// maxRecordBytes is far above any real record. A damaged length or a lost quote stops here.
	maxRecordBytes = 64 << 20
)

// ErrNotHistory matches the error for a file that does not start as any history does.
var ErrNotHistory = errors.New("not a job history")

// Read reads a history of any format, gzipped or not. It returns one job, or several from a Rumen bundle. If the
// file is cut short or damaged it gives what came before, and the last job's Stops says where that was.
func Read(r io.Reader) ([]*Job, error) {
	plain, err := gunzipIfNeeded(r)
	if err != nil {
		return nil, err
	}
	in := &window{source: plain}
	in.fill()
	format, records, err := recognise(in)
	if err != nil {
		return nil, err
	}
	built := newBuilder(format)
	stop := readRecords(in, records, built)
	switch {
	case built.job().ID == "" && stop != nil:
		return nil, fmt.Errorf("no job can be read: %s", stop)
	case built.job().ID == "":
		return nil, errors.New("the history holds no job")
	case stop != nil:
		built.job().Stops = []Stop{*stop}
	}
	for _, job := range built.jobs {
		job.Settings = built.settings[job.ID]
	}
	return built.jobs, nil
}

func gunzipIfNeeded(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	plain, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("damaged gzip header: %w", err)
	}
	return plain, nil
}

// recognise picks the decoder by the first bytes, and moves past any header.
func recognise(in *window) (Format, decoder, error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(in.unread, []byte(prefix)) }
	text := &textDecoder{shapes: shapes{integer: decimal}}
	switch {
	case starts("Meta VERSION="):
		return Text, text, nil
	case starts(bundleMarker):
		return TextBundle, text, nil
	case starts("Job JOBID="):
		text.unescaped = true
		return TextUnescaped, text, nil
	case starts("Avro-Json"):
		_, err := schemaLine(in)
		return AvroJSON, &jsonDecoder{shapes: shapes{integer: decimal}}, err
	case starts(binaryMarker):
		line, err := schemaLine(in)
		if err != nil {
			return "", nil, err
		}
		schema, err := parseSchema(line)
		if err != nil {
			return "", nil, fmt.Errorf("the history's schema is damaged: %w", err)
		}
		return AvroBinary, &binaryDecoder{schema: schema}, nil
	case in.failure() != nil:
		return "", nil, in.failure()
	case len(in.unread) == 0:
		return "", nil, fmt.Errorf("%w: the file is empty", ErrNotHistory)
	}
	return "", nil, fmt.Errorf("%w: it starts with %q, where a history has Avro-Binary, Avro-Json, Meta VERSION or Job JOBID",
		ErrNotHistory, in.unread[:min(len(in.unread), 20)])
}

// schemaLine moves past the marker's line, and returns the next.
func schemaLine(in *window) (line []byte, err error) {
	for range 2 {
		if line, err = in.line(); err != nil {
			return nil, fmt.Errorf("the history stops in its schema, before any event: %w", cmp.Or(in.failure(), io.ErrUnexpectedEOF))
		}
		in.advance(len(line))
	}
	return line, nil
}

// readRecords returns nil if it came to the end of the file.
func readRecords(in *window, records decoder, built *builder) *Stop {
	var rec record
	for count := 0; ; {
		if len(in.unread) == 0 && !in.fill() {
			return in.stop(historyFile, count, nil)
		}
		rec = record{}
		n, err := records.decode(in.unread, in.err != nil, &rec)
		if errors.Is(err, errShort) && in.fill() {
			continue
		}
		if err != nil {
			return in.stop(historyFile, count, err)
		}
		if built.add(&rec) {
			count++
		}
		in.advance(n)
	}
}

// File is an open file on any store.
type File interface {
	io.ReaderAt
	io.Closer
}

// Opener opens a file by its path or URI.
type Opener func(path string) (File, error)

func openLocal(path string) (File, error) { return os.Open(path) }

// fromStart reads a file once through. A local one may be a pipe, which has no offsets.
func fromStart(file File) io.Reader {
	if r, ok := file.(io.Reader); ok {
		return r
	}
	return io.NewSectionReader(file, 0, math.MaxInt64)
}

// ReadFile is ReadFrom for a local file.
func ReadFile(path string) ([]*Job, error) { return ReadFrom(path, openLocal) }

// ReadFrom is Read for a named file. It adds the settings and the side file if they lie beside it.
func ReadFrom(path string, open Opener) ([]*Job, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	jobs, err := Read(fromStart(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, job := range jobs {
		job.Path = path
		if !strings.ContainsRune(string(job.ID), filepath.Separator) {
			addNeighbours(job, open)
		}
	}
	return jobs, nil
}

// IsNeighbour reports whether a file name is that of a job's settings or side file.
func IsNeighbour(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".gz"), settingsSuffix) || strings.HasSuffix(name, sideSuffix)
}

func addNeighbours(job *Job, open Opener) {
	dir, name := filepath.Split(job.Path)
	// Hadoop 0.20 starts both names with the tracker's host and start time.
	prefix := name[:max(0, strings.Index(name, string(job.ID)))]
	for _, suffix := range []string{settingsSuffix, settingsSuffix + ".gz"} {
		if job.Settings == nil {
			job.Settings = readSettings(dir+prefix+string(job.ID)+suffix, open)
		}
	}
	addSideFile(job, dir+string(job.ID)+sideSuffix, open)
}

// readSettings returns nil if there is no such file to be read.
func readSettings(path string, open Opener) map[string]string {
	file, err := open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	plain, err := gunzipIfNeeded(fromStart(file))
	if err != nil {
		return nil
	}
	xml, _ := io.ReadAll(io.LimitReader(plain, maxRecordBytes)) // The properties before any damage are still good.
	return parseSettings(xml)
}
