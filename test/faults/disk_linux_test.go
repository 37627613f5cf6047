package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"kozo/test/kozotest"
)

func TestDiskFills(t *testing.T) {
	t.Parallel()
	for dir, says := range map[string]string{"scratch": "--scratch", "results": "the output's disk", "../kozo": "history is incomplete"} {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 5000, spilling...)
			size, status := 100+r.rand.IntN(700), 1
			if dir == "../kozo" { // a job does not fail for want of its logs
				size, status = 4, 0
			}
			if err := unix.Mount("tmpfs", r.Path(dir), "tmpfs", 0, fmt.Sprintf("size=%dk", size)); err != nil {
				t.Skipf("needs the right to mount a small disk: %v", err)
			}
			t.Cleanup(func() { r.must(unix.Unmount(r.Path(dir), unix.MNT_DETACH)) })
			j := r.start("MAP=seq 5000 >&2")
			got, said := j.wait(), j.stderr.String()
			if t.Log(said); got != status || !strings.Contains(said, "no space left on device") || !strings.Contains(said, says) {
				t.Errorf("exit status %d, want %d and %q", got, status, says)
			}
			r.must(unix.Mount("tmpfs", r.Path(dir), "tmpfs", unix.MS_REMOUNT, "size=64m"))
			r.survived(got, said)
		})
	}
}

func TestSpillIsDamaged(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(spill *os.File, at int64) error{
		"bit flipped": func(spill *os.File, at int64) error {
			b := make([]byte, 1)
			_, err := spill.ReadAt(b, at)
			if b[0] ^= 1; err == nil {
				_, err = spill.WriteAt(b, at)
			}
			return err
		},
		"zeroed": func(spill *os.File, at int64) error {
			_, err := spill.WriteAt(make([]byte, 512), at)
			return err
		},
		"cut short": (*os.File).Truncate,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A last, tiny map waits while the spills of the others are damaged.
			r := newRig(t, 5000, append([]string{"-verbose"}, spilling...)...)
			r.Write("in/last", "")
			j := r.prepare(`MAP=case $map_input_file in */last) ` + pause + "esac")
			log, err := os.Create(r.Path("log"))
			r.must(err)
			defer log.Close()
			j.Stderr = log
			j.started(j.Start())
			kozotest.Await(t, func() error {
				return kozotest.Lacks(r.Read("log"), "_m_000000_0 succeeded", "_m_000001_0 succeeded")
			})
			spill, size := openSpill(r, j.Process.Pid)
			r.must(damage(spill, r.rand.Int64N(size-512)))
			r.must(spill.Close())
			r.resume()
			status, said := j.wait(), r.Read("log")
			if t.Log(said); status != 1 || !strings.Contains(said, "a spill file is damaged") || !strings.Contains(said, "--scratch") {
				t.Errorf("exit status %d", status)
			}
			r.survived(status, said)
		})
	}
}

// openSpill reaches a spill file, which has no name, through the process that holds it.
func openSpill(r *rig, pid int) (*os.File, int64) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		target, _ := os.Readlink(link)
		if info, err := os.Stat(link); err == nil && info.Size() > 0 && strings.HasPrefix(filepath.Base(target), "spill") {
			spill, err := os.OpenFile(link, os.O_RDWR, 0)
			r.must(err)
			return spill, info.Size()
		}
	}
	r.t.Fatal("the job has not spilled")
	return nil, 0
}
