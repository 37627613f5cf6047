package shuffle

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func onDisk(t *testing.T) (*Store, string) {
	t.Helper()
	dir := t.TempDir()
	store, err := NewStore(0, dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	return store, dir
}

func writeRun(t *testing.T, store *Store, value string, keys ...string) (Run, bool) {
	t.Helper()
	sink := Sink{Writer: NewWriter(store)}
	for _, key := range keys {
		if err := sink.Add([]byte(key), []byte(value)); err != nil {
			t.Fatal(err)
		}
	}
	run, disordered, err := sink.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return run, disordered
}

func readAll(t *testing.T, runs []Run, memory int, separator string, disordered bool) (text string, rewritten int64, err error) {
	t.Helper()
	temp, _ := onDisk(t)
	merger, rewritten, err := Merge(t.Context(), runs, make([]byte, memory), temp)
	if err != nil {
		return "", rewritten, err
	}
	lines, err := io.ReadAll(NewReader(merger, separator, disordered))
	return string(lines), rewritten, err
}

// The model is Hadoop's merge: take the smallest head, whatever follows it.
func TestRunsOutOfOrderMergeByTheirHeads(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		store, _ := onDisk(t)
		keys := make([][]string, 1+r.IntN(6))
		var runs []Run
		for i := range keys {
			for range 1 + r.IntN(20) {
				keys[i] = append(keys[i], fmt.Sprintf("%b", r.IntN(200)))
			}
			run, _ := writeRun(t, store, fmt.Sprint(i), keys[i]...)
			runs = append(runs, run)
		}
		var want strings.Builder
		for {
			best := -1
			for i := range keys {
				if len(keys[i]) > 0 && (best < 0 || keys[i][0] < keys[best][0]) {
					best = i
				}
			}
			if best < 0 {
				break
			}
			fmt.Fprintf(&want, "%s::%d\n", keys[best][0], best)
			keys[best] = keys[best][1:]
		}
		if got, _, err := readAll(t, runs, r.IntN(1500), "::", true); err != nil || got != want.String() {
			t.Fatalf("seed %d: got %q, error %v, want %q", seed, got, err, want.String())
		}
	}
}

func TestWriterNoticesDisorder(t *testing.T) {
	store, _ := onDisk(t)
	if _, disordered := writeRun(t, store, "", "a", "a", "b"); disordered {
		t.Error("a, a, b is reported as out of order")
	}
	if _, disordered := writeRun(t, store, "", "ab", "a"); !disordered {
		t.Error("ab, a is not reported as out of order")
	}
}

func TestMoreRunsThanOneMergeReads(t *testing.T) {
	store, _ := onDisk(t)
	var runs []Run
	var want strings.Builder
	for i := range maxInputs + 10 {
		run, _ := writeRun(t, store, fmt.Sprint(i), "key")
		runs = append(runs, run)
		fmt.Fprintf(&want, "key\t%d\n", i)
	}
	got, rewritten, err := readAll(t, runs, 1<<20, "\t", false)
	if err != nil || got != want.String() || rewritten == 0 {
		t.Fatalf("error %v, %d records rewritten, values in run order: %v", err, rewritten, got == want.String())
	}
}

func TestLargeSpillsAreCompressedIfThatHelps(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, noisy := range []bool{false, true} {
		store, _ := onDisk(t)
		store.packFrom = pageSize
		sink, value := Sink{Writer: NewWriter(store)}, make([]byte, 100)
		want := [2]*strings.Builder{{}, {}}
		for partition := range want {
			sink.Begin(partition)
			for i := range 10_000 {
				if noisy {
					_, _ = random.Read(value)
				}
				fmt.Fprintf(want[partition], "%05d\t%s\n", i, value)
				if err := sink.Add(fmt.Appendf(nil, "%05d", i), value); err != nil {
					t.Fatal(err)
				}
			}
		}
		run, _, err := sink.Finish()
		if used, size := store.files[0].used.Load(), Size([]Run{run}); err != nil || noisy != (used == size) || !noisy && used > size/3 {
			t.Errorf("noisy %t: %d bytes take %d on disk, error %v", noisy, size, used, err)
		}
		for partition := range want {
			if got, _, err := readAll(t, AppendPartition(nil, []Run{run}, partition), 0, "\t", false); err != nil || got != want[partition].String() {
				t.Errorf("noisy %t: partition %d differs, error %v", noisy, partition, err)
			}
		}
	}
}

func TestDamagedSpillIsRefused(t *testing.T) {
	for name, damage := range map[string]func(*os.File) error{
		"changed": func(f *os.File) error { _, err := f.WriteAt([]byte("x"), 9); return err },
		"cut":     func(f *os.File) error { return f.Truncate(5) },
	} {
		store, dir := onDisk(t)
		run, _ := writeRun(t, store, "value", "key")
		if names, _ := os.ReadDir(dir); len(names) > 0 {
			t.Errorf("the spill file has a name: %v", names)
		}
		if err := damage(store.files[0].file); err != nil {
			t.Fatal(err)
		}
		if got, _, err := readAll(t, []Run{run}, 1<<10, "\t", false); !errors.Is(err, ErrDamaged) || got != "" {
			t.Errorf("%s: got %q, error %v", name, got, err)
		}
	}
}
