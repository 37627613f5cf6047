package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"kozo/internal/counter"
)

type ran struct {
	Result
	err            error
	stdout, stderr bytes.Buffer
	lingered       bool
}

func shell(ctx context.Context, command string, input []byte, timeout time.Duration) *ran {
	r := &ran{}
	r.Result, r.err = Run(ctx, Spec{
		Program: "/bin/sh", Args: []string{"sh", "-c", command}, Env: os.Environ(), Timeout: timeout, PipeSize: 1 << 20, MaxLine: 1 << 20,
		Feed: func(stdin *Stdin) error {
			_, err := io.Copy(stdin, struct{ io.Reader }{bytes.NewReader(input)})
			return err
		},
		Take:   func(lines []byte) error { _, err := r.stdout.Write(lines); return err },
		Stderr: &r.stderr, Stalled: func(int) {}, Lingering: func(*os.File) { r.lingered = true },
	})
	return r
}

func TestBytesPassThroughWhole(t *testing.T) {
	var input []byte
	for i := range 2_000_000 {
		input = fmt.Appendln(input, i)
	}
	for _, command := range []string{"cat", "dd bs=1000 2>/dev/null", "sleep 0.1; cat | cat"} {
		if r := shell(t.Context(), command, input, 0); r.err != nil || r.Unread != 0 || !bytes.Equal(r.stdout.Bytes(), input) {
			t.Errorf("%s: %d of %d bytes, %d unread, error %v", command, r.stdout.Len(), len(input), r.Unread, r.err)
		}
	}
}

func TestUnreadInputIsCounted(t *testing.T) {
	for size, want := range map[int]error{10: nil, MaxUnread: nil, MaxUnread + 1: ErrUnread, 20 << 20: ErrUnread} {
		r := shell(t.Context(), "exit 0", make([]byte, size), 0)
		if !errors.Is(r.err, want) || want == nil && r.Unread != int64(size) {
			t.Errorf("%d bytes: %d unread, error %v, want %v", size, r.Unread, r.err, want)
		}
	}
}

func TestEndsAreReported(t *testing.T) {
	if r := shell(t.Context(), "sleep 999 & echo why >&2; exit 3", nil, 0); !errors.Is(r.err, ErrExit) || r.ExitCode != 3 || r.stderr.String() != "why\n" {
		t.Errorf("exit 3: %+v", r)
	}
	if r := shell(t.Context(), "kill -9 $$", nil, 0); !errors.Is(r.err, ErrExit) || r.Signal != syscall.SIGKILL {
		t.Errorf("kill -9: %+v", r)
	}
	if r := shell(t.Context(), "sleep 999", nil, 50*time.Millisecond); !errors.Is(r.err, ErrTimeout) {
		t.Errorf("sleep: %+v", r)
	}
	if r := shell(t.Context(), "sleep 999 &", nil, time.Second); !errors.Is(r.err, ErrTimeout) || !r.lingered {
		t.Errorf("a child that holds stdout: %+v", r)
	}
	if r := shell(t.Context(), "(sleep 0.1; echo late) &", nil, 0); r.err != nil || r.stdout.String() != "late\n" {
		t.Errorf("a child that prints late: %+v", r)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if r := shell(ctx, "sleep 999", make([]byte, 10<<20), 0); !errors.Is(r.err, context.DeadlineExceeded) {
		t.Errorf("cancelled: %+v", r)
	}
}

func TestReporterIgnoresWhereWritesAreCut(t *testing.T) {
	const text = "note\nreporter:counter:g,a,2\r\nrep\nreporter:counter: g,a,-5,\nreporter:counter:g,a,b,1\nreporter:status: busy \nreport it\nreporter:counter:h,b,1"
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		var log strings.Builder
		reporter := NewReporter("reporter:", &log)
		_, err := io.CopyBuffer(reporter, struct{ io.Reader }{strings.NewReader(text)}, make([]byte, 1+r.IntN(30)))
		counters := counter.Set{}
		err = errors.Join(err, reporter.Close())
		reporter.AddCounters(counters)
		if err != nil || log.String() != "note\nrep\nreport it\n" || reporter.Tail() != log.String() || reporter.Status() != "busy" ||
			reporter.BadLine != "reporter:counter:g,a,b,1" || !maps.Equal(counters, counter.Set{{Group: "g", Name: "a"}: -3, {Group: "h", Name: "b"}: 1}) {
			t.Fatalf("seed %d: log %q, status %q, bad line %q, counters %v, error %v", seed, log.String(), reporter.Status(), reporter.BadLine, counters, err)
		}
	}
}

func TestReporterLimitsCounters(t *testing.T) {
	reporter := NewReporter("reporter:", io.Discard)
	for i := range MaxCounters + 1 {
		_, err := fmt.Fprintf(reporter, "reporter:counter:g,%d,1\n", i)
		if (i == MaxCounters) != errors.Is(err, ErrTooManyCounters) {
			t.Fatalf("counter %d: error %v", i, err)
		}
	}
}

func TestReporterCutsLongNamesAsHadoopDoes(t *testing.T) {
	reporter, want := NewReporter("reporter:", io.Discard), counter.Set{}
	for _, c := range []struct{ group, name, keptGroup, keptName int }{{128, 64, 128, 64}, {129, 1, 127, 1}, {1, 65, 1, 63}, {900, 900, 127, 63}} {
		fmt.Fprintf(reporter, "reporter:counter:%s,%s,1\n", strings.Repeat("g", c.group), strings.Repeat("é", c.name))
		want[counter.Key{Group: strings.Repeat("g", c.keptGroup), Name: strings.Repeat("é", c.keptName)}]++
	}
	got := counter.Set{}
	if reporter.AddCounters(got); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
