package faults

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestFileSizeLimit(t *testing.T) {
	t.Parallel()
	t.Run("spill", func(t *testing.T) {
		newRig(t, 5000, spilling...).start("BEFORE=ulimit -f 200").ends(1, "spill", "ulimit -f")
	})
	t.Run("output", func(t *testing.T) { newRig(t, 5000).start("BEFORE=ulimit -f 200").ends(1, "part-0000", "ulimit -f") })
}

func TestInputChanges(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"removed":   `rm $f`,
		"truncated": `head -c 100 $f >copy; cat copy >$f`,
		"rewritten": `tr 0 1 <$f >copy; cat copy >$f`,
		"replaced":  `(echo first; cat $f) >copy; mv copy $f`,
	} {
		// With one slot, one file is being read and the other is not open yet.
		for _, file := range []string{"in/0", "in/1"} {
			t.Run(name+" "+file, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, 30_000, "--slots", "1")
				original := r.Read(file)
				j := r.start("MAP=" + pause)
				j.await()
				r.MustRun("sh", "-ec", "f="+file+"; "+change)
				r.resume()
				if status := j.wait(); status != 1 || !strings.Contains(j.stderr.String(), "input changed during the job") {
					t.Fatalf("exit status %d\n%s", status, &j.stderr)
				}
				r.Write(file, original)
				r.survived(1, j.stderr.String())
			})
		}
	}
}

func TestAppendedInputIsNotRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, 100, "--slots", "1")
	j := r.start("MAP=" + pause)
	j.await()
	r.MustRun("sh", "-ec", "echo late >>in/0; echo late >>in/1")
	r.resume()
	r.checkRemains(j.wait(), j.stderr.String())
	r.checkOutput()
	r.want = slices.Sorted(slices.Values(append(r.want, "late\t\n", "late\t\n")))
	r.worksAgain()
}

func TestJobsRaceForOneOutput(t *testing.T) {
	t.Parallel()
	r := newRig(t, 100)
	for range sized(3, 50) {
		r.must(os.RemoveAll(r.Path("resume")))
		var runs []*run
		for _, name := range []string{"a", "b", "c"} {
			runs = append(runs, r.start("REDUCE="+pause+"echo "+name))
		}
		for _, j := range runs {
			j.await()
		}
		r.resume()
		var winners []string
		for i, j := range runs {
			if status := j.wait(); status == 0 {
				winners = append(winners, string(rune('a'+i))+"\t\n")
			} else if status != 1 || !strings.Contains(j.stderr.String(), "was made by something else") {
				t.Fatalf("exit status %d\n%s", status, &j.stderr)
			}
		}
		if len(winners) != 1 {
			t.Fatalf("%d jobs succeeded", len(winners))
		}
		for _, part := range []string{"results/out/part-00000", "results/out/part-00001"} {
			rest, ok := strings.CutPrefix(r.Read(part), winners[0])
			if !ok {
				t.Fatalf("%s is not the winner's", part)
			}
			r.Write(part, rest)
		}
		r.survived(0, "")
	}
}

func TestEmptyFolderMadeMeanwhileIsNotReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, 100)
	j := r.start(`REDUCE=mkdir -p "$CALLER/results/out"`)
	status := j.wait()
	r.must(os.Remove(r.Path("results/out")))
	r.survived(status, j.stderr.String())
}

func TestShippedNamesStayInTheTasksFolder(t *testing.T) {
	t.Parallel()
	const up = "../../../../../../../../../../../../../../../.."
	file := func(name string) tar.Header { return tar.Header{Name: name, Mode: 0o644} }
	link := func(name, to string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: to}
	}
	archives := map[string]func(safe string) []tar.Header{
		"dots":           func(safe string) []tar.Header { return []tar.Header{file(up + safe + "/new")} },
		"absolute name":  func(safe string) []tar.Header { return []tar.Header{file(safe + "/keep")} },
		"link to folder": func(safe string) []tar.Header { return []tar.Header{link("l", safe), file("l/new")} },
		"relative link":  func(safe string) []tar.Header { return []tar.Header{link("l", up+safe), file("l/keep")} },
		"link to file":   func(safe string) []tar.Header { return []tar.Header{link("l", safe+"/keep"), file("l")} },
		"link alone":     func(safe string) []tar.Header { return []tar.Header{link("l", safe)} },
	}
	check := func(t *testing.T, options func(r *rig, safe string) []string) {
		t.Parallel()
		r := newRig(t, 100)
		r.Write("safe/keep", "mine")
		plain := r.args
		r.args = slices.Concat(plain, options(r, r.Path("safe")))
		j := r.start()
		status := j.wait()
		t.Logf("%s", &j.stderr)
		r.args = plain
		r.survived(status, j.stderr.String())
		if got := r.Files("safe"); !maps.Equal(got, map[string]string{"keep": "mine"}) {
			t.Errorf("the folder outside now holds %q", got)
		}
	}
	for name, entries := range archives {
		for archive, pack := range map[string]func(*rig, []tar.Header) string{"a.tar": packTar, "a.zip": packZip} {
			t.Run(name+" in "+archive, func(t *testing.T) {
				check(t, func(r *rig, safe string) []string {
					r.Write(archive, pack(r, entries(safe)))
					return []string{"-archives", archive}
				})
			})
		}
	}
	for name, prefix := range map[string]string{"absolute link name": "", "link name with dots": up} {
		t.Run(name, func(t *testing.T) {
			check(t, func(_ *rig, safe string) []string { return []string{"-cacheFile", "in/0#" + prefix + safe + "/new"} })
		})
	}
}

func packTar(r *rig, entries []tar.Header) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range entries {
		r.must(w.WriteHeader(&entry))
	}
	r.must(w.Close())
	return archive.String()
}

func packZip(r *rig, entries []tar.Header) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, entry := range entries {
		header := &zip.FileHeader{Name: entry.Name}
		header.SetMode(entry.FileInfo().Mode())
		content, err := w.CreateHeader(header)
		r.must(err)
		_, err = content.Write([]byte(entry.Linkname))
		r.must(err)
	}
	r.must(w.Close())
	return archive.String()
}

func TestScriptWrecksItsFolder(t *testing.T) {
	t.Parallel()
	// Each attempt first checks that the one before it did no lasting harm.
	const intact = `[ "$(cat side safe/keep)" = minemine ] || exit 9; `
	for name, wreck := range map[string]string{
		"overwrites":            `chmod -R u+w .; echo x >side; echo x >>safe/keep`,
		"deletes":               `chmod -R u+w .; rm -rf ./*`,
		"leaves links":          `ln -s "$CALLER/safe" l; ln -s "$CALLER/side" m; mkdir d; ln -s "$CALLER/safe" d/l; ln "$CALLER/side" hard`,
		"swaps files for links": `chmod -R u+w .; rm -rf side safe; ln -s "$CALLER/side" side; ln -s "$CALLER/safe" safe`,
		"swaps the folder":      `chmod -R u+w .; d=$PWD; cd /; rm -rf "$d"; ln -s "$CALLER/safe" "$d"`,
		"locks the folder":      `mkdir -p d/e; chmod 0 d/e d .`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 100, "--slots", "1", "-cacheFile", "side#side", "-cacheFile", "safe#safe", "-D", "mapreduce.map.maxattempts=1")
			r.Write("side", "mine")
			r.Write("safe/keep", "mine")
			r.start("MAP="+intact+wreck, "REDUCE="+intact+wreck).ends(0)
			for name, mode := range map[string]fs.FileMode{"side": 0o600, "safe/keep": 0o600, "safe": 0o700} {
				if info, err := os.Stat(r.Path(name)); err != nil || info.Mode()&mode != mode {
					t.Errorf("%s has lost its mode or is gone: %v", name, err)
				}
			}
			if got := r.Files("safe"); r.Read("side") != "mine" || !maps.Equal(got, map[string]string{"keep": "mine"}) {
				t.Errorf("the caller's files are now %q and %q", r.Read("side"), got)
			}
		})
	}
}
