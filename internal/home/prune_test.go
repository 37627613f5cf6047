package home

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kozo/internal/id"
)

// past describes a job that began `age` ago and ran for `length`.
type past struct {
	age, length   time.Duration
	mebibytes     int64
	running, died bool
}

func (p past) plant(tb testing.TB, jobs string, now time.Time) Entry {
	tb.Helper()
	entry := entryIn(jobs, id.Job(fmt.Sprintf("job_%d_0001", now.Add(-p.age).UnixMilli())))
	must(tb, os.MkdirAll(jobs, 0o700))
	lock, err := claim(entry)
	must(tb, err)
	must(tb, os.WriteFile(entry.SpecPath(), nil, 0o600))
	must(tb, os.Truncate(entry.SpecPath(), p.mebibytes<<20))
	end := now.Add(p.length - p.age)
	must(tb, os.Chtimes(entry.Dir, end, end))
	if p.running {
		tb.Cleanup(func() { lock.Close() })
		return entry
	}
	if !p.died {
		_, err = entry.retire()
		must(tb, err)
	}
	must(tb, lock.Close())
	return entry
}

func TestPruneRule(t *testing.T) {
	const h = time.Hour
	keep := limits{jobs: 4, always: 1, age: 100 * h, mebibytes: 10}
	for name, c := range map[string]struct {
		jobs []past
		kept []int
	}{
		"count":              {[]past{{age: 1 * h}, {age: 2 * h}, {age: 3 * h}, {age: 4 * h}, {age: 5 * h}, {age: 6 * h, died: true}}, []int{0, 1, 2, 3}},
		"age":                {[]past{{age: 1 * h}, {age: 99 * h}, {age: 101 * h}}, []int{0, 1}},
		"bytes":              {[]past{{age: 1 * h, mebibytes: 4}, {age: 2 * h, mebibytes: 6}, {age: 3 * h, mebibytes: 1}, {age: 4 * h}}, []int{0, 1, 3}},
		"bytes of dead jobs": {[]past{{age: 1 * h}, {age: 2 * h, mebibytes: 7, died: true}, {age: 3 * h, mebibytes: 7, died: true}}, []int{0, 1}},
		"the newest stays":   {[]past{{age: 200 * h, mebibytes: 50}, {age: 201 * h}}, []int{0}},
		"running stays":      {[]past{{age: 1 * h}, {age: 200 * h, mebibytes: 50, running: true}, {age: 201 * h}}, []int{0, 1}},
		"just ended stays":   {[]past{{age: 1 * h}, {age: 200 * h, length: 101 * h}, {age: 201 * h, length: 99 * h}}, []int{0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			jobs, now := useNewHome(t), time.Now()
			var entries []Entry
			for _, job := range c.jobs {
				entries = append(entries, job.plant(t, jobs, now))
			}
			for range 2 {
				must(t, prune(jobs, keep, now))
				for i, entry := range entries {
					traces, _ := filepath.Glob(entry.Dir + "*")
					if want := slices.Contains(c.kept, i); exists(entry.SpecPath()) != want || !want && len(traces) > 0 {
						t.Errorf("job %d should be kept: %v; found %q", i, want, traces)
					}
				}
			}
		})
	}
}

func TestPruneTouchesNothingElse(t *testing.T) {
	jobs, now, outside := useNewHome(t), time.Now(), t.TempDir()
	old := past{age: time.Hour}.plant(t, jobs, now)
	readOnly := filepath.Join(old.LogDir(id.Attempt{}), "files", "read-only")
	must(t, os.MkdirAll(readOnly, 0o700))
	must(t, os.Symlink(outside, filepath.Join(readOnly, "link")))
	must(t, os.Symlink(outside, filepath.Join(jobs, "job_1_0001")))
	must(t, os.Chmod(readOnly, 0o500))
	must(t, os.Chmod(outside, 0o750))
	must(t, os.Chtimes(old.Dir, old.Registered(), old.Registered()))
	starting := filepath.Join(jobs, fmt.Sprintf("job_%d_0001.lock", now.UnixMilli()))
	others := []string{outside + "/data", jobs + "/notes", jobs + "/job_1_0002.txt", jobs + "/../store", starting}
	for _, path := range others {
		must(t, os.WriteFile(path, nil, 0o600))
	}

	must(t, prune(jobs, limits{}, now))
	if info, err := os.Stat(outside); exists(old.Dir) || err != nil || info.Mode().Perm() != 0o750 {
		t.Errorf("the old job is left: %v; the link's target: %v, %v", exists(old.Dir), info, err)
	}
	for _, path := range others {
		if !exists(path) {
			t.Errorf("%s was removed", path)
		}
	}
}

func fill(tb testing.TB) {
	jobs, now := useNewHome(tb), time.Now()
	for i := range defaultLimits().jobs {
		past{age: time.Hour + time.Duration(i)*time.Second}.plant(tb, jobs, now)
	}
}

func TestJobsKeepTheDirectoryBounded(t *testing.T) {
	fill(t)
	keptAfterJob := func(size int) int {
		job, err := NewJob()
		must(t, err)
		must(t, os.WriteFile(job.SpecPath(), make([]byte, size), 0o600))
		must(t, job.Close())
		entries, err := List()
		if !slices.Contains(entries, job.Entry) {
			t.Fatalf("the newest job is gone: %v", err)
		}
		return len(entries)
	}
	limit := defaultLimits().jobs
	if kept := keptAfterJob(1 << 20); kept != limit {
		t.Errorf("a large job leaves %d jobs", kept)
	}
	keptAfterJob(0)
	for tries := 0; keptAfterJob(0) > limit+1; tries++ { // A small job does not count itself.
		if tries == 50*pruneEvery {
			t.Fatal("small jobs never prune")
		}
	}
}

func BenchmarkJobInAFullDirectory(b *testing.B) {
	fill(b)
	for b.Loop() {
		job, err := NewJob()
		must(b, err)
		must(b, job.Close())
	}
}
