package split

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kozo/internal/store"
	"kozo/internal/store/local"
)

// folder is a resolver whose bare names are below it.
type folder string

var disk = local.New()

func (f folder) Resolve(_ context.Context, name string) (store.Location, error) {
	return store.Location{Store: disk, Root: store.LocalRoot, Path: path.Join(string(f), name)}, nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// sizes gives the size of each file, by name.
type sizes map[string]int64

func newFolder(tb testing.TB, files sizes) folder {
	tb.Helper()
	f := folder(tb.TempDir())
	for name, size := range files {
		must(tb, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
		must(tb, os.WriteFile(f.path(name), nil, 0o600))
		must(tb, os.Truncate(f.path(name), size))
	}
	return f
}

// show lists splits, each with its rank in brackets.
func (f folder) show(splits []Split) string {
	var words []string
	for _, s := range splits {
		words = append(words, fmt.Sprintf("%v[%d]", s, s.Rank))
	}
	return strings.ReplaceAll(strings.Join(words, " "), "file:"+string(f)+"/", "")
}

func TestPlan(t *testing.T) {
	tree := sizes{"d/a": 1, "d/_b": 1, "d/.c": 1, "d/s/data": 1, "d/s/_x/y": 1, "d/t": 1}
	for _, c := range []struct {
		name, inputs string
		files        sizes
		settings     Settings
		want         string
	}{
		{"largest first, ties in input order", "z .", sizes{"a": 1, "b": 3, "z": 1}, Settings{}, "b:0+3[2] z:0+1[0] a:0+1[1] z:0+1[3]"},
		{"default block", "a", sizes{"a": 70 << 20}, Settings{}, "a:0+33554432[0] a:33554432+33554432[1] a:67108864+6291456[2]"},
		{"slop", ".", sizes{"a": 110, "b": 111}, Settings{BlockSize: 100}, "a:0+110[0] b:0+100[1] b:100+11[2]"},
		{"map hint", "a", sizes{"a": 3893}, Settings{Maps: 3}, "a:2594+1299[2] a:0+1297[0] a:1297+1297[1]"},
		{"minimum size", "a", sizes{"a": 3893}, Settings{Maps: 10, MinSize: 1500}, "a:0+1500[0] a:1500+1500[1] a:3000+893[2]"},
		{"maximum size is ignored", "a", sizes{"a": 100}, Settings{MaxSize: 10}, "a:0+100[0]"},
		{"empty file", "a", sizes{"a": 0}, Settings{Maps: 5}, "a:0+0[0]"},
		{"empty folder", "d", sizes{"d/_SUCCESS": 0}, Settings{}, ""},
		{"codecs", ".", sizes{"a.gz": 20, "b.bz2": 20}, Settings{BlockSize: 10}, "a.gz:0+20[0] b.bz2:0+10[1] b.bz2:10+10[2]"},
		{"sequence", "a.gz", sizes{"a.gz": 200_000}, Settings{Format: Sequence, Maps: 9}, "a.gz:0+102400[0] a.gz:102400+97600[1]"},
		{"map file", "d", tree, Settings{Format: Sequence}, "d/a:0+1[0] d/s/data:0+1[1] d/t:0+1[2]"},
		{"recursive", "d", tree, Settings{Recursive: true, IgnoreSubdirs: true}, "d/a:0+1[0] d/s/data:0+1[1] d/t:0+1[2]"},
		{"subfolders ignored", "d", tree, Settings{IgnoreSubdirs: true}, "d/a:0+1[0] d/t:0+1[1]"},
		{"glob of files and folders", "d/*", sizes{"d/a": 1, "d/_b": 1, "d/s/c": 1}, Settings{}, "d/a:0+1[0] d/s/c:0+1[1]"},
		{"below a hidden folder", "d/s/_x/y", tree, Settings{}, "d/s/_x/y:0+1[0]"},
		{"combine all", "d", tree, Settings{Format: Combine}, "d/a:0+1,d/t:0+1[0]"},
		{
			"combine", ".", sizes{"a": 0, "b": 13, "c.gz": 9, "d": 2}, Settings{Format: Combine, MaxSize: 5},
			"c.gz:0+9[2] b:5+4,b:9+4[1] b:0+5[0] a:0+0,d:0+2[3]",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFolder(t, c.files)
			splits, err := Plan(t.Context(), f, strings.Fields(c.inputs), c.settings)
			must(t, err)
			if got := f.show(splits); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAStoresBlocksComeBeforeTheSetting(t *testing.T) {
	files := []file{{Match: store.Match{Info: store.Info{Size: 50, BlockSize: 30}}, uri: "a"}}
	var bySize, combined plan
	must(t, bySize.cutBySize(files, Settings{BlockSize: 5}))
	must(t, combined.combine(files, 0))
	if got := fmt.Sprint(bySize, combined); got != "[a:0+30 a:30+20] [a:0+30,a:30+20]" {
		t.Error(got)
	}
}

func TestPiecesCoverEachFileOnceInRankOrder(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		files := sizes{"a": random.Int64N(300), "b.gz": random.Int64N(300), "c": random.Int64N(3)}
		f := newFolder(t, files)
		s := Settings{
			Format: []Format{Text, Combine}[seed%2], Maps: random.IntN(20),
			MinSize: random.Int64N(30), MaxSize: random.Int64N(80), BlockSize: random.Int64N(80),
		}
		splits, err := Plan(t.Context(), f, []string{"."}, s)
		must(t, err)
		slices.SortFunc(splits, func(a, b Split) int { return a.Rank - b.Rank })
		covered := sizes{}
		for _, split := range splits {
			for _, p := range split.Pieces {
				if p.Start != covered[path.Base(p.URI)] {
					t.Fatalf("seed %d: a gap or an overlap before %v in %v", seed, p, splits)
				}
				covered[path.Base(p.URI)] += p.Length
			}
		}
		if fmt.Sprint(covered) != fmt.Sprint(files) {
			t.Fatalf("seed %d: covered %v of %v", seed, covered, files)
		}
	}
}

func TestNLineCountsACRLFAcrossBuffersOnce(t *testing.T) {
	f := newFolder(t, nil)
	must(t, os.WriteFile(f.path("a"), []byte("a\r\nbb\rc\n\r\nd\r"), 0o600))
	files, err := list(t.Context(), f, []string{"a"}, Settings{})
	must(t, err)
	for size := 2; size < 14; size++ {
		var ends []int64
		must(t, groupLines(t.Context(), &files[0], 1, make([]byte, size), func(end int64) error {
			ends = append(ends, end)
			return nil
		}))
		if !slices.Equal(ends, []int64{3, 6, 8, 10, 12}) {
			t.Errorf("with a buffer of %d, lines end at %v", size, ends)
		}
	}
}

func TestASplitSurvivesJSON(t *testing.T) {
	f := newFolder(t, sizes{"a": 5})
	splits, err := Plan(t.Context(), f, []string{"a"}, Settings{})
	must(t, err)
	data, err := json.Marshal(splits[0])
	must(t, err)
	var sent Split
	must(t, json.Unmarshal(data, &sent))
	loc, _ := f.Resolve(t.Context(), "a")
	if err := sent.Pieces[0].Verify(t.Context(), loc); err != nil || sent.String() != splits[0].String() {
		t.Errorf("%s came back as %v: %v", data, sent, err)
	}
}

func BenchmarkPlan100000Files(b *testing.B) {
	f := newFolder(b, nil)
	for i := range 100_000 {
		must(b, os.WriteFile(f.path(fmt.Sprint(i)), fmt.Appendln(nil, i), 0o600))
	}
	for b.Loop() {
		_, err := Plan(b.Context(), f, []string{"."}, Settings{})
		must(b, err)
	}
}
