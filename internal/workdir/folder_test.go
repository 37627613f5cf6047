package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"kozo/internal/problem"
)

func manyFiles(count int) (pairs []string) {
	for i := range count {
		pairs = append(pairs, fmt.Sprintf("pad/%d/%d", i/10, i), "pad")
	}
	return pairs
}

func TestResetUndoesRandomDamage(t *testing.T) {
	for _, padding := range []int{0, watchNodes} {
		t.Run(fmt.Sprint("padding ", padding), func(t *testing.T) {
			dir := tree(t, append(manyFiles(padding), "f", "one", "a/f", "two", "a/b/f", "three", "a/b/c/f", "four")...)
			outside := tree(t, "f", "safe", "b/f", "safe")
			cache := ship(t, File{Source: dir, Name: "d"}, File{Source: dir + "/f", Name: "w", Writable: true})
			folder, other := newFolder(t, cache, 0), newFolder(t, cache, 1)
			pristine, originals := snapshot(t, folder.Dir), snapshot(t, dir)+snapshot(t, outside)
			places := []string{"w", "d", "d/f", "d/a", "d/a/f", "d/a/b", "d/a/b/f", "d/a/b/c", "d/a/b/c/f", "new", "d/a/b/new"}
			harms := []string{
				"chmod u+w P; printf X 1<>P", "chmod u+w P; echo more >>P", "rm -rf P", "chmod 0 P", "mv P Q", "mkdir -p P/x/y",
				"cp -Rp P tmp; rm -rf P; mv tmp P", "rm -rf P; mkfifo P; exit", "rm -rf P; ln -s \"$1\" P; exit",
				"ln P hard; chmod u+w hard; echo more >>hard", "mkdir -p P/locked; touch P/locked/f; chmod 0 P/locked",
				"chmod 0 .", "rm -rf ../slot-0; exit",
			}
			random := rand.New(rand.NewPCG(1, uint64(padding)))
			for range 120 {
				var steps []string
				for range 1 + random.IntN(3) {
					pick := strings.NewReplacer("P", places[random.IntN(len(places))], "Q", places[random.IntN(len(places))])
					steps = append(steps, pick.Replace(harms[random.IntN(len(harms))]))
				}
				script := strings.Join(steps, "\n")
				cmd := exec.Command("/bin/sh", "-c", script+"\nexit", "sh", outside)
				cmd.Dir = folder.Dir
				_ = cmd.Run() // some steps make no sense after others
				_, err := folder.Reset("")
				must(t, err)
				if got := snapshot(t, folder.Dir); got != pristine {
					t.Fatalf("after\n%s\nthe folder is\n%s", script, got)
				}
			}
			if snapshot(t, other.Dir) != pristine || snapshot(t, dir)+snapshot(t, outside) != originals {
				t.Error("the damage spread")
			}
		})
	}
}

func TestResetKeepsWhatWasLeft(t *testing.T) {
	dir := tree(t, "log", "old\n", "m", "x")
	folder := newFolder(t, ship(t, File{Source: dir + "/log", Name: "log", Writable: true}, File{Source: dir + "/m", Name: "m"}), 0)
	keep := t.TempDir() + "/attempt"
	reset := func(script string) []string {
		shell(t, folder.Dir, script)
		left, err := folder.Reset(keep)
		must(t, err)
		return left
	}
	if left := reset("mkdir __pycache__ empty; touch __pycache__/x m.pyc; chmod +x m; ln -s m link"); left != nil {
		t.Errorf("noise was reported: %q", left)
	}
	if _, err := os.Stat(keep); err == nil {
		t.Error("a folder was made for nothing")
	}
	left := reset("echo new >>log; mkdir sub; echo result >sub/out; dd if=/dev/null of=huge bs=1048576 seek=65")
	if want := []string{"huge (not kept)", "log", "sub/out"}; !slices.Equal(left, want) {
		t.Errorf("got %q, want %q", left, want)
	}
	if got := shell(t, keep, "cat log sub/out '"+dir+"/log' '"+folder.Dir+"/log'"); got != "old\nnew\nresult\nold\nold\n" {
		t.Errorf("got %q", got)
	}
	if left := reset("touch $(seq 150)"); len(left) != keepAttemptFiles || shell(t, folder.Dir, "ls") != "log\nm\n" {
		t.Errorf("%d files were kept", len(left))
	}
}

func TestLargeFileIsNeverSilentlyDamaged(t *testing.T) {
	dir := tree(t, "big", "a")
	must(t, os.Truncate(dir+"/big", shareBytes))
	cache := ship(t, File{Source: dir + "/big", Name: "big"})
	one, two := newFolder(t, cache, 0), newFolder(t, cache, 1)
	for _, harmless := range []string{"true", "chmod u+w big", "rm -f big; echo b >big"} {
		shell(t, one.Dir, harmless)
		_, err := one.Reset("")
		must(t, err)
		if got := shell(t, one.Dir, "head -c 1 big; find big -perm -200"); got != "a" {
			t.Errorf("after %s: %q", harmless, got)
		}
	}
	shell(t, one.Dir, "chmod u+w big; printf b 1<>big")
	seen := shell(t, two.Dir, "head -c 1 big")
	_, err := one.Reset("")
	if os.Geteuid() == 0 && (err != nil || seen != "a") {
		t.Errorf("root's other slot saw %q; error %v", seen, err)
	}
	if seen != "a" && problem.FixOf(err) == "" {
		t.Errorf("the other slot saw %q, and the error is %v", seen, err)
	}
}

func TestFolderThatFailedAResetStaysUntrusted(t *testing.T) {
	cache := ship(t, File{Source: tree(t, "side", "a") + "/side", Name: "side"})
	folder := newFolder(t, cache, 0)
	shell(t, folder.Dir, "rm -f side; mv ../shipped/side ..")
	for range 2 {
		if _, err := folder.Reset(""); err == nil {
			t.Fatal("the folder passed for pristine")
		}
		shell(t, folder.Dir, "cp -pf ../side ../shipped")
	}
}

func TestFreshCopiesRunWhileOthersFork(t *testing.T) {
	dir := tree(t, "m", "#!/bin/sh\nrm -f m\n")
	cache := ship(t, File{Source: dir + "/m", Name: "m"})
	var slots sync.WaitGroup
	for slot := range 8 {
		folder := newFolder(t, cache, slot)
		slots.Go(func() {
			for range 40 {
				cmd := exec.Command(folder.Dir + "/m")
				cmd.Dir = folder.Dir
				ran := cmd.Run()
				if _, err := folder.Reset(""); ran != nil || err != nil {
					t.Error(ran, err)
					return
				}
			}
		})
	}
	slots.Wait()
}

func TestCommand(t *testing.T) {
	dir := tree(t, "tool", "x", "first/other", "x", "first/locked", "x", "second/other", "x", "second/tool", "x", "bin/inner", "x")
	shell(t, dir, "chmod +x second/*")
	folder := newFolder(t, ship(t, File{Source: dir + "/tool", Name: "tool"}, File{Source: dir + "/bin", Name: "other"}), 0)
	path := dir + "/first:" + dir + "/second:other"
	for name, want := range map[string]string{
		"tool": folder.Dir + "/tool", "./tool": folder.Dir + "/tool", "other": dir + "/second/other",
		"inner": folder.Dir + "/other/inner", "/no/such": "/no/such",
	} {
		program, argv, err := folder.Command([]string{name, "a b"}, path)
		if err != nil || program != want || !slices.Equal(argv, []string{want, "a b"}) {
			t.Errorf("%s: got %q, %q, %v", name, program, argv, err)
		}
	}
	for name, want := range map[string]error{"gone": fs.ErrNotExist, "locked": fs.ErrPermission} {
		if _, _, err := folder.Command([]string{name}, path); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func BenchmarkReset(b *testing.B) {
	for _, count := range []int{3, 20_000} {
		folder := newFolder(b, ship(b, File{Source: tree(b, manyFiles(count)...), Name: "d"}), 0)
		b.Run(fmt.Sprint(count, " files"), func(b *testing.B) {
			for b.Loop() {
				_, err := folder.Reset("")
				must(b, err)
			}
		})
	}
}

func BenchmarkNewFolder(b *testing.B) {
	cache, slot := ship(b, File{Source: tree(b, manyFiles(20_000)...), Name: "d"}), 0
	for b.Loop() {
		newFolder(b, cache, slot)
		slot++
	}
}

func BenchmarkTinyJob(b *testing.B) {
	dir, base := tree(b, "m.py", wordCount), b.TempDir()
	for b.Loop() {
		scratch, err := NewScratch(base, "job_1_0001")
		must(b, err)
		cache, err := Ship(b.Context(), localResolver{}, scratch, Discover(dir, [][]string{{"python3", "m.py"}}, nil))
		must(b, err)
		_, err = newFolder(b, cache, 0).Reset("")
		must(b, errors.Join(err, scratch.Remove()))
	}
}
