package script

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf16"
	"unicode/utf8"

	"kozo/internal/counter"
	"kozo/internal/record"
)

// Limits on what one attempt's stderr can make kozo keep.
const (
	// MaxCounters is how many counters of its own a job may have.
	MaxCounters = 10_000
	// Longer names of groups and counters are cut, as by Hadoop's defaults.
	maxCounterGroup, maxCounterName = 128, 64
	// maxReporterLine is where a reporter line is cut. Other lines pass through at any length.
	maxReporterLine = 4 << 10
	tailSize        = 8 << 10
)

// ErrTooManyCounters says that scripts named more than MaxCounters counters.
var ErrTooManyCounters = fmt.Errorf("the scripts report more than %d different counters", MaxCounters)

// Reporter is the io.Writer for a script's stderr. It acts on reporter:counter and reporter:status lines, passes
// all else on to a log, and keeps the end of that.
type Reporter struct {
	prefix string
	log    io.Writer
	// line is the current line while it may be a reporter line. passing is set once it is known not to be.
	line             []byte
	passing, afterCR bool
	passed, tail     []byte

	// counts is by the "group,name" that the script printed.
	counts map[string]*int64
	status atomic.Pointer[string]
	// BadLine is the first reporter line that could not be understood.
	BadLine string
}

// NewReporter returns a reporter for lines that start with prefix. It ignores the log's errors.
func NewReporter(prefix string, log io.Writer) *Reporter {
	return &Reporter{prefix: prefix, log: log}
}

// Write implements io.Writer. It rewrites p's line ends.
func (r *Reporter) Write(p []byte) (int, error) {
	r.passed = r.passed[:0]
	for piece := range bytes.Lines(record.UnifyLineEnds(p, &r.afterCR)) {
		text, complete := bytes.CutSuffix(piece, []byte{'\n'})
		if !r.passing {
			held := len(r.line)
			r.line = append(r.line, text[:min(len(text), maxReporterLine-held)]...)
			known := min(len(r.line), len(r.prefix))
			if r.passing = string(r.line[:known]) != r.prefix[:known] || complete && known < len(r.prefix); r.passing {
				r.passed = append(r.passed, r.line[:held]...)
			}
		}
		if r.passing {
			r.passed = append(r.passed, piece...)
		} else if complete {
			if err := r.obey(r.line); err != nil {
				return 0, err
			}
		}
		if complete {
			r.line, r.passing = r.line[:0], false
		}
	}
	r.keep(r.passed)
	return len(p), nil
}

// Close ends a last line that has no line feed.
func (r *Reporter) Close() error {
	if len(r.line) == 0 {
		return nil
	}
	_, err := r.Write([]byte{'\n'})
	return err
}

func (r *Reporter) keep(text []byte) {
	if len(text) == 0 {
		return
	}
	_, _ = r.log.Write(text) // a log that cannot be written must not fail the job
	if r.tail = append(r.tail, text...); len(r.tail) > 2*tailSize {
		r.tail = r.tail[:copy(r.tail, r.tail[len(r.tail)-tailSize:])]
	}
}

func (r *Reporter) obey(line []byte) error {
	command := line[len(r.prefix):]
	if status, ok := bytes.CutPrefix(command, []byte("status:")); ok {
		r.status.Store(new(string(trim(status))))
		return nil
	}
	if increment, ok := bytes.CutPrefix(command, []byte("counter:")); ok {
		// Java's split drops empty fields from the end.
		if increment = bytes.TrimRight(trim(increment), ","); bytes.Count(increment, []byte{','}) == 2 {
			comma := bytes.LastIndexByte(increment, ',')
			if amount, err := strconv.ParseInt(string(increment[comma+1:]), 10, 64); err == nil {
				return r.count(shortened(increment[:comma]), amount)
			}
		}
	}
	if r.BadLine == "" {
		r.BadLine = string(line)
	}
	return nil
}

// shortened cuts the two parts of "group,name" as Hadoop does, in place.
func shortened(counter []byte) []byte {
	if len(counter) <= maxCounterName {
		return counter
	}
	group, name, _ := bytes.Cut(counter, []byte{','})
	return append(append(cut(group, maxCounterGroup), ','), cut(name, maxCounterName)...)
}

// cut leaves one character fewer than the limit of a text that has more. Characters are counted as in Java.
func cut(text []byte, limit int) []byte {
	end, units := 0, 0
	for at := 0; at < len(text); {
		c, size := utf8.DecodeRune(text[at:])
		if at, units = at+size, units+utf16.RuneLen(c); units < limit {
			end = at
		} else if units > limit {
			return text[:end]
		}
	}
	return text
}

func (r *Reporter) count(name []byte, amount int64) error {
	if total := r.counts[string(name)]; total != nil {
		*total += amount
		return nil
	}
	if len(r.counts) == MaxCounters {
		return ErrTooManyCounters
	}
	if r.counts == nil {
		r.counts = map[string]*int64{}
	}
	r.counts[string(name)] = new(amount)
	return nil
}

// trim removes what Java counts as white space.
func trim(text []byte) []byte { return bytes.TrimFunc(text, func(c rune) bool { return c <= ' ' }) }

// AddCounters adds what the script counted to set.
func (r *Reporter) AddCounters(set counter.Set) {
	for name, total := range r.counts {
		group, name, _ := strings.Cut(name, ",")
		set[counter.Key{Group: group, Name: name}] += *total
	}
}

// Status is the latest status message. It may be called from any goroutine.
func (r *Reporter) Status() string {
	if status := r.status.Load(); status != nil {
		return *status
	}
	return ""
}

// Tail is the end of what went to the log.
func (r *Reporter) Tail() string { return string(r.tail[max(len(r.tail)-tailSize, 0):]) }
