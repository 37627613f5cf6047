package keyspec

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kozo/internal/javatext/javatest"
)

func mustOrder(tb testing.TB, options, separator string) Order {
	tb.Helper()
	order, _, err := NewOrder(options, separator)
	if err != nil {
		tb.Fatal(err)
	}
	return order
}

func compare(o *Order, a, b string) int {
	return bytes.Compare(o.AppendKey(nil, []byte(a)), o.AppendKey(nil, []byte(b)))
}

func TestOrders(t *testing.T) {
	// Each list ascends; keys joined by = are equal.
	for options, list := range map[string]string{
		"-n":              "-20 -3 -0.1 0=-0=-0.0=abc=+5=00=. .25 0.5=.50 1 1e3 1.5 1.50001 02 2=2.0=2.00x 3,5 99999999999999999999 100000000000000000000",
		"-r":              "é b ab a B",
		"-k1,1 -k2,2nr":   "a,10 a,2 a,-1 a=a, a\x00,1 b,1 b,0",
		"-nr -k1,1 -k2n":  "10,1 2,9 2,10 1,2",
		"-k2":             "q=r z,a,9 y,b,1=x,b,1",
		"-k1.3,1.4n":      "y-04-b z-21-c x-30-a",
		"-k 2,2n -k1,1 r": "b,1 a,2 b,2",
		"-k1n":            "2.5,10 2.5,9 2.51,1 3,b=3,a",
	} {
		order := mustOrder(t, options, ",")
		groups := strings.Split(list, " ")
		for i, left := range groups {
			for j, right := range groups {
				for a := range strings.SplitSeq(left, "=") {
					for b := range strings.SplitSeq(right, "=") {
						if got, want := compare(&order, a, b), min(max(i-j, -1), 1); got != want {
							t.Errorf("%s: %q against %q gives %d, want %d", options, a, b, got, want)
						}
					}
				}
			}
		}
	}
}

func TestOptions(t *testing.T) {
	for _, options := range []string{"-kx", "-k1,", "-k,1", "-k1.", "-k1n.2", "-k1,2,3", "-k1b", "-k1.-2", "-k99999999999"} {
		if _, _, err := NewOrder(options, "\t"); err == nil {
			t.Errorf("%s is accepted", options)
		}
	}
	order, ignored, err := NewOrder("-K1,2 -rn", "\t")
	if err != nil || !order.Plain() || !slices.Equal(ignored, []string{"-K1,2", "-rn"}) {
		t.Errorf("unknown flags give plain=%t, ignored=%q, %v", order.Plain(), ignored, err)
	}
}

func TestPartitions(t *testing.T) {
	byField, _, _ := NewPartitioner("-k1,1", "\t")
	byString, _, _ := NewPartitioner("", "\t")
	for _, test := range []struct {
		partitioner   Partitioner
		key           string
		reduces, want int
	}{
		{Partitioner{}, "", 4, 1}, {Partitioner{}, "two words", 4, 0}, {Partitioner{}, "é", 4, 3},
		{byField, "a\t10", 3, 1}, {byField, "a\xff", 5, 3}, {byField, "b\x80\x80", 5, 0},
		{byString, "日本語", 3, 2}, {LongPartitioner(), "4294967307", 7, 4},
	} {
		if got := test.partitioner.Partition([]byte(test.key), test.reduces); got != test.want {
			t.Errorf("%q goes to %d of %d, want %d", test.key, got, test.reduces, test.want)
		}
	}
}

type generator struct{ *rand.Rand }

func (g generator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) some(most int, choices ...string) (text string) {
	for range g.IntN(most + 1) {
		text += g.one(choices...)
	}
	return text
}

// number has one way to write each integer part, since Hadoop has no order for 2, 02 and 2.0 together.
func (g generator) number(fractions bool) string {
	text := g.one("0", "1", "7", "27", "28", "64", "1"+g.some(3, "0", "9"), "9"+g.some(24, "0", "9"))
	if fractions {
		text += "." + g.one("0", "5") + g.some(3, "0", "1", "9")
	}
	if strings.Trim(text, "0.") != "" {
		text = g.one("", "", "-") + text
	}
	return text
}

// TestAgainstModel uses whole fields, where the rule is simple enough to state afresh.
func TestAgainstModel(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 1))}
	for range 20000 {
		var a, b, options []string
		want := 0
		numeric := []bool{g.IntN(2) == 0, g.IntN(2) == 0, g.IntN(2) == 0}
		for _, isNumber := range numeric {
			for _, key := range []*[]string{&a, &b} {
				if isNumber {
					*key = append(*key, g.number(g.IntN(2) == 0))
				} else {
					*key = append(*key, g.some(3, "\x00", "\x01", "\x02", "\x03", "a", "\xff"))
				}
			}
		}
		for _, i := range g.Perm(3)[:1+g.IntN(3)] {
			flags, sign := "", strings.Compare(a[i], b[i])
			if numeric[i] {
				x, _ := new(big.Rat).SetString(a[i])
				y, _ := new(big.Rat).SetString(b[i])
				flags, sign = "n", x.Cmp(y)
			}
			if g.IntN(2) == 0 {
				flags, sign = flags+"r", -sign
			}
			if options = append(options, fmt.Sprintf("-k%d,%d%s", i+1, i+1, flags)); want == 0 {
				want = sign
			}
		}
		order := mustOrder(t, strings.Join(options, " "), "\t")
		if got := compare(&order, strings.Join(a, "\t")+"\t.", strings.Join(b, "\t")+"\t."); got != want {
			t.Fatalf("%q: %q against %q gives %d, want %d", options, a, b, got, want)
		}
	}
}

func TestAgainstHadoop(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(2, 2))}
	var questions [][]string
	for range 15000 {
		// Text, at any position and with any separator.
		separator := g.one("\t", "\t", ",", "::", "é", "")
		position := func() string {
			return g.one("0", "1", "1", "2", "3") + g.one("", "", "", ".0", ".1", ".2", ".4") + g.one("", "", "r")
		}
		options := g.one("", "", "-r ", "-x ")
		for range g.IntN(3) {
			options += g.one("-k", "-k ") + position() + g.one("", ","+position(), ","+position()) + " "
		}
		key := func() string {
			return g.some(9, separator, separator, "a", "a", "b", ":", "\x00", "\x02", "\xc3", "\xed\xa0", "😀")
		}
		questions = append(questions,
			[]string{"compare", options, separator, key(), key()},
			[]string{"partition", options, separator, key(), key()},
			[]string{"compare", "-k1" + g.some(5, "1", "2", ".", ",", "n", "r", "+", "x"), "\t", "1", "2"})

		// Numbers of one style, in spans that may run on into later fields.
		fractions := g.IntN(2) == 0
		field := func() string {
			number := g.number(fractions)
			if !fractions {
				number = strings.Replace(number, "7", g.one("7", "07"), 1) + g.one("", "", "", "x", "%", "é")
			}
			return number
		}
		first, last := field(), "\t"+g.one("1", "12", "9")
		if fractions && strings.Trim(first, "0.") != "" && g.IntN(2) == 0 {
			last = "\tid" + last[1:]
		}
		questions = append(questions, []string{
			"compare", g.one("-n", "-nr", "-k1,1n -k2,2r", "-k1n -k2nr", "-k1,2nr", "-k2,2n -k1,1n", "-k1,1nr"), "\t",
			first + last, g.one(first, field()) + last[:len(last)-1] + g.one("1", "2", "9"),
		})
	}
	wrong, unordered := 0, 0
	for i, want := range javatest.Ask(t, questions) {
		q, got := questions[i], javatest.Thrown
		if want == "no order" {
			unordered++
			continue
		}
		if q[0] == "partition" {
			if p, _, err := NewPartitioner(q[1], q[2]); err == nil {
				got = fmt.Sprint(p.Partition([]byte(q[3]), 99991), new(Partitioner).Partition([]byte(q[4]), 99991))
			}
		} else if order, _, err := NewOrder(q[1], q[2]); err == nil {
			got = strconv.Itoa(compare(&order, q[3], q[4]))
		}
		if got != want {
			if wrong++; wrong <= 20 {
				t.Errorf("%q: got %s, Hadoop says %s", q, got, want)
			}
		}
	}
	if wrong > 0 || unordered > len(questions)/4 {
		t.Errorf("of %d questions, %d differ and %d have no answer", len(questions), wrong, unordered)
	}
}

func TestOnePassKeepsToTheGeneralRule(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(4, 4))}
	for range 20000 {
		flags := func() string { return g.one("", "n", "r", "nr") }
		separator := g.one("\t", "\x01", ".", "-", "\xfe")
		order := mustOrder(t, g.one("", "-k1,1"+flags())+" -k2,2"+flags()+g.one("", " -k3,3"+flags(), " -k5,5"+flags()), separator)
		key := []byte(g.some(12, separator, separator, "0", "1", "99", "123456789", "-", ".", "abcde", "\x00", "\x02", "\x03", "\xff"))
		if got, want := order.AppendKey([]byte("x"), key), order.appendSpans([]byte("x"), key); !order.onePass || !bytes.Equal(got, want) {
			t.Fatalf("%+v encodes %q as %x, want %x", order, key, got, want)
		}
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("-k1,1 -k2,2nr", "\t", "a\t1", "a\t-2.5")
	f.Add("-k1.0,2.3n -k3,1r", "::", "a:::b", "")
	f.Add("-nr", "", "-", "1234567890123456789012.0x")
	f.Fuzz(func(t *testing.T, options, separator, a, b string) {
		order, _, err := NewOrder(options, separator)
		if err != nil {
			return
		}
		x, y := order.AppendKey(nil, []byte(a)), order.AppendKey([]byte("kept"), []byte(b))
		y, kept := bytes.CutPrefix(y, []byte("kept"))
		if !kept || len(x) == 0 || len(x) != len(y) && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) {
			t.Errorf("encodings %x and %x: neither may be empty, or a prefix of the other", x, y)
		}
		if general := order.appendSpans(nil, []byte(a)); order.onePass && !bytes.Equal(x, general) {
			t.Errorf("one pass gives %x, and the general rule %x", x, general)
		}
		partitioner, _, _ := NewPartitioner(options, separator)
		if p := partitioner.Partition([]byte(a), 7); p < 0 || p >= 7 {
			t.Errorf("partition %d of 7", p)
		}
	})
}

func TestNoAllocation(t *testing.T) {
	order := mustOrder(t, "-k1,1 -k2,2nr", "\t")
	partitioner, _, _ := NewPartitioner("-k1,1", "\t")
	key, buffer := []byte("user\xff123\t456.7"), make([]byte, 0, 64)
	if n := testing.AllocsPerRun(10, func() { order.AppendKey(buffer, key); partitioner.Partition(key, 5) }); n != 0 {
		t.Errorf("%v allocations for a key", n)
	}
}

func benchmarkKeys() (keys [1024][]byte) {
	random := rand.New(rand.NewPCG(3, 3))
	for i := range keys {
		keys[i] = fmt.Appendf(nil, "u%06d\t%d", random.IntN(1e6), random.IntN(1e6))
	}
	return keys
}

func BenchmarkAppendKey(b *testing.B) {
	order, keys, buffer := mustOrder(b, "-k1,1 -k2,2nr", "\t"), benchmarkKeys(), make([]byte, 0, 64)
	for i := 0; b.Loop(); i++ {
		order.AppendKey(buffer, keys[i%len(keys)])
	}
}

func BenchmarkPartition(b *testing.B) {
	byField, _, _ := NewPartitioner("-k1,1", "\t")
	keys := benchmarkKeys()
	for name, partitioner := range map[string]Partitioner{"hash": {}, "field": byField} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				partitioner.Partition(keys[i%len(keys)], 7)
			}
		})
	}
}
