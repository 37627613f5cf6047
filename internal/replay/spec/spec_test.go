package spec

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"kozo/internal/conf"
	"kozo/internal/job"
	"kozo/internal/split"
)

func tinyJob(tb testing.TB) (request *job.Request, splits []split.Split, script string) {
	dir := tb.TempDir()
	script = filepath.Join(dir, "m")
	request, err := job.Parse([]string{"-input", "in", "-output", "out", "-mapper", script, "-reducer", "cat"}, job.Native, dir, conf.New())
	if err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(script, []byte("cat"), 0o600); err != nil {
		tb.Fatal(err)
	}
	piece := func(uri string, start int64) split.Piece {
		return split.Piece{URI: uri, Start: start, Length: 5, FileSize: 10, ModTime: time.Unix(7, 8), Fingerprint: split.Fingerprint{Sum: 1, Inode: 1 << 63}}
	}
	return request, []split.Split{
		{Rank: 1, Pieces: []split.Piece{piece("file:/\xff", 5), piece("file:/b", 0)}},
		{Rank: 0, Pieces: []split.Piece{piece("file:/\xff", 0)}},
	}, script
}

func TestRoundTrip(t *testing.T) {
	request, splits, script := tinyJob(t)
	path := filepath.Join(t.TempDir(), "spec")
	if err := Save(path, request, splits, nil); err != nil {
		t.Fatal(err)
	}
	got, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got.Splits, splits) || !reflect.DeepEqual(got.Conf.Masked(), request.Job.Conf.Masked()) || len(got.Scripts) != 1 {
		t.Fatalf("got %+v", got)
	}
	for content, changed := range map[string]bool{"cat": false, "cut": true} {
		if err := os.WriteFile(script, []byte(content), 0o600); err != nil || got.Scripts[0].Changed() != changed {
			t.Errorf("rewritten as %q: want changed %t; %v", content, changed, err)
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spec")
	for _, content := range []string{"", "{}", `{"Version":2}`, `{"Version":1,"Conf":{},"Pieces":[[0,-1,0,0]]}`} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil {
			t.Errorf("%q was accepted", content)
		}
	}
}

func BenchmarkSave(b *testing.B) {
	request, splits, _ := tinyJob(b)
	path := filepath.Join(b.TempDir(), "spec")
	for b.Loop() {
		if err := Save(path, request, splits, nil); err != nil {
			b.Fatal(err)
		}
		os.Remove(path)
	}
}
