package replay

import (
	"fmt"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

func TestFind(t *testing.T) {
	t.Parallel()
	const die = `{ print "trouble" > "/dev/stderr"; exit 1 }`
	for _, c := range []struct {
		name, script, options string
		verdict               string
		line, needs           int
	}{
		{"one line", failsOnBad, "", "alone", 2345, 0},
		{"in a later split", failsOnBad, "-D mapreduce.job.maps=4", "alone", 2345, 0},
		{"first line", `awk '/head/ ` + die + `'`, "", "alone", 1, 0},
		{"last line", `awk '/tail/ ` + die + `'`, "", "alone", 3000, 0},
		{"first of two", `awk '/bad|tail/ ` + die + `'`, "", "alone", 2345, 0},
		{"told at the end", `awk '/bad/ { n++ } { last = $1 } END { if (n) { print "after " last > "/dev/stderr"; exit 1 } }'`, "", "alone", 2345, 0},
		{"fails on nothing too", `awk '/bad/ { exit 1 } END { if (!NR) exit 1 }'`, "", "alone", 2345, 0},
		{"fails on nothing and on the first", `awk '/head/ { exit 1 } END { if (!NR) exit 1 }'`, "", "alone", 1, 0},
		{"needs its header", `awk 'NR == 1 && !/head/ { exit 2 } /bad/ ` + die + `'`, "", "after-header", 2345, 1},
		{"fails alike with no header", `awk 'NR == 1 && !/head/ || /bad/ ` + die + `'`, "", "alone", 2345, 0},
		{"two lines", `awk '/open/ { open = 1 } open && /bad/ ` + die + `'`, "", "pair", 2345, 700},
		{"lines in twos", `awk '/bad/ { bad = 1; exit 1 } END { if (!bad && NR % 2) { print "odd" > "/dev/stderr"; exit 1 } }'`, "", "alone", 2345, 0},
		{"too many lines", `awk 'NR == 100 ` + die + `'`, "", "together", 100, 2},
		{"in the combiner", `cat`, "-combiner strict", "alone", 2345, 0},
		{"always", `exit 1`, "", "any-input", 0, 0},
		{"every other time", `cat >/dev/null; echo >> "$STATE"; [ $(($(wc -l < "$STATE") % 3)) = 0 ]`, "", "flaky", 0, 0},
		{"only once", `cat; [ -e "$STATE" ] || { touch "$STATE"; exit 1; }`, "", "no-failure", 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			box := kozotest.New(t)
			special := map[int]string{1: "head", 700: "open", 2345: "bad\tline", 3000: "tail"}
			box.Write("in", numbered(3000, special))
			box.Script("m", c.script)
			box.Script("strict", failsOnBad)
			run(t, box, append(strings.Fields(c.options), "-mapper", "m", "-D", "mapreduce.map.maxattempts=1", "-cmdenv", "STATE="+box.Path("../state"))...)
			got := kozo(t, box, "replay", "--find").Find
			if text, ok := special[c.line]; got.Verdict != c.verdict || got.Line != c.line || got.Needs.Line != c.needs || ok && got.Text != text {
				t.Errorf("got %+v, want %s at line %d with line %d", got, c.verdict, c.line, c.needs)
			}
		})
	}
}

func TestFindAHang(t *testing.T) {
	t.Parallel()
	kozotest.WithLeeway(t, func(stretch int) error {
		box := kozotest.New(t)
		box.Write("in", numbered(3000, map[int]string{2345: "bad\tline"}))
		box.Script("m", `awk '/bad/ { system("sleep 60") }'`)
		run(t, box, "-mapper", "m", "-D", "mapreduce.map.maxattempts=1", "-D", fmt.Sprint("mapreduce.task.timeout=", 500*stretch))
		if got := kozo(t, box, "replay", "--find").Find; got.Verdict != "alone" || got.place != (place{got.File, "bad\tline", 2345}) || got.Needs.Line != 0 {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
}

func TestFindInGzip(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	packed := kozotest.Gzip(numbered(50_000, map[int]string{41_234: "bad\t\x1b[2J"}))
	box.Write("in/log.gz", packed)
	box.Script("m", failsOnBad)
	run(t, box, "-mapper", "m")
	r := box.Run("kozo", "replay", "--find")
	if want := box.Path("in/log.gz") + `, line 41234: bad\t\x1b[2J`; r.Status != 1 || !strings.Contains(r.Stdout, want) || strings.Contains(r.Stderr, "\x1b") {
		t.Errorf("want %q in %+v", want, r)
	}

	box.Write("in/log.gz", packed[:len(packed)/2])
	run(t, box, "-mapper", "m")
	if got := kozo(t, box, "replay", "--find").Find; got.Verdict != "not-script" {
		t.Errorf("cut short: %+v", got)
	}
}
