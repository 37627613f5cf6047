package builtin

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"kozo/internal/javatext/javatest"
	"kozo/internal/problem"
	"kozo/internal/record"
)

// printer writes records as key=value lines.
type printer struct {
	strings.Builder
	err error
}

func (p *printer) Add(key, value []byte) error {
	p.WriteString(string(key) + "=" + string(value) + "\n")
	return p.err
}

func (p *printer) AddLines(lines []byte, fields record.Fields) error {
	return record.AddEach(p, lines, fields)
}

// run passes key=value lines through a filter.
func run(newFilter func(record.Sink) record.Filter, lines string) (string, error) {
	var out printer
	filter := newFilter(&out)
	for line := range strings.Lines(lines) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		if err := filter.Add([]byte(key), []byte(value)); err != nil {
			return "", err
		}
	}
	err := filter.Close()
	return out.String(), err
}

func reducer(out record.Sink) record.Filter { return AggregateReducer(out, 0) }

func TestAggregate(t *testing.T) {
	const records = `DoubleValueSum:d=0.5
DoubleValueSum:d=2.5
DoubleValueSum:e=1e10
LongValueMax:x=-3
LongValueMax:x=-12
LongValueMin:n=3
LongValueMin:n=12
LongValueSum:a:b=9223372036854775807
LongValueSum:a:b=1
StringValueMax:x=b
StringValueMax:x=é
StringValueMin:n=b
StringValueMin:n=A
UniqValueCount:u=a
UniqValueCount:u=b
UniqValueCount:u=a
UniqValueCount:v=a
ValueHistogram:h=a
ValueHistogram:h=c	3
ValueHistogram:h=a
ValueHistogram:h=b
longvaluesum:=2
`
	const want = "d=3.0\ne=1.0E10\nx=-3\nn=3\na:b=-9223372036854775808\nx=é\nn=A\nu=2\nv=1\nh=3\t1\t2\t3\t2.0\t0.816496580927726\n=2\n"
	combined, err := run(AggregateCombiner, records)
	if err != nil || len(combined) >= len(records) {
		t.Fatalf("the combiner gives %q, %v", combined, err)
	}
	for _, in := range []string{records, combined} {
		if got, err := run(reducer, in); got != want || err != nil {
			t.Errorf("from %q: got %q, %v, want %q", in, got, err, want)
		}
	}
}

func TestUniqueLimit(t *testing.T) {
	limited := func(out record.Sink) record.Filter { return AggregateReducer(out, 1) }
	if got, _ := run(limited, "UniqValueCount:u=a\nUniqValueCount:u=b\nUniqValueCount:u=c\n"); got != "u=2\n" {
		t.Errorf("got %q, want one past the limit", got)
	}
}

func TestAggregateNamesTheBadRecord(t *testing.T) {
	for line, want := range map[string]string{
		"word=1": `"word"`, "Sum:w=1": `"Sum:w"`, "LongValueSum=1": `"LongValueSum"`,
		"LongValueSum:w=1.5": `"1.5"`, "DoubleValueSum:w=": `""`, "ValueHistogram:w=a\tb": `"a\tb"`,
	} {
		if _, err := run(reducer, line); err == nil || !strings.Contains(err.Error(), want) || problem.FixOf(err) == "" {
			t.Errorf("%q: got %v, want an error with %s and a fix", line, err, want)
		}
	}
}

func TestSinkErrorsComeBack(t *testing.T) {
	full := &printer{err: errors.New("disk full")}
	for _, filter := range []record.Filter{reducer(full), AggregateCombiner(full), Identity(full)} {
		if err := errors.Join(filter.Add([]byte("UniqValueCount:u"), nil), filter.Close()); !errors.Is(err, full.err) {
			t.Errorf("%T gives %v", filter, err)
		}
	}
}

func selecting(verb, spec, separator, lines string) (string, error) {
	s, err := NewSelection(spec, separator)
	if err != nil {
		return "", err
	}
	if verb == "reduce" {
		return run(s.Reducer, lines)
	}
	return run(func(out record.Sink) record.Filter { return s.Mapper(out, verb == "map") }, lines)
}

func TestSelection(t *testing.T) {
	for _, test := range [][5]string{
		{"map", "2,0:3,1-", ",", "0=a,b,c,d", "c,a=d,b,c,d\n"},
		{"map", ":-1,7", ",", "0=a,b,c", "a,b,=\n"},
		{"map", "0:1-", `\t`, "0=a\tb\t\t", `a\=b\` + "\n"},
		{"map with key", "0:1", ",", "k=a,b", "ka=b\n"},
		{"reduce", "0-1:2-", ",", "c,a=d,b", "c,a=d,b\n"},
		{"reduce", "0-:", ",", "a=b", ""},
	} {
		if got, err := selecting(test[0], test[1], test[2], test[3]); got != test[4] || err != nil {
			t.Errorf("%q: got %q, %v", test, got, err)
		}
	}
	for _, test := range [][2]string{{"a:1", ","}, {"1-2-3", ","}, {"0-2000000000", ","}, {"0:1", "("}} {
		if _, err := NewSelection(test[0], test[1]); err == nil {
			t.Errorf("%q is accepted", test)
		}
	}
}

func TestAgainstHadoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func(most int, choices ...string) (text string) {
		for range random.IntN(most + 1) {
			text += one(choices...)
		}
		return text
	}
	var questions [][]string
	for range 3000 {
		kind := one("LongValueSum", "LongValueMax", "longvaluemin", "DoubleValueSum", "StringValueMax", "StringValueMin",
			"UniqValueCount", "ValueHistogram", "ValueHistogram", "Other")
		question := []string{one("aggregate", "combine"), "", "", kind + one(":k", ":k", ":", ":é:\xff", "")}
		for range 1 + random.IntN(7) {
			value := one("", "-") + one("1", "7", "9223372036854775807") + some(1, "", "", "", "", "", "", "", "", "", "", " ")
			switch kind[0] {
			case 'D':
				value += one("", ".1", "e-7", ".25e12")
			case 'S', 'U', 'V':
				value = some(2, "a", "b", "\uffee", "😀", "\xff", "\xfe") + one("", "", "\t"+value)
			}
			question = append(question, value)
		}
		separator := one(",", "\t", "::", "→", `\t`, "|", ".", " +")
		field := func() string { return some(8, "a", "bc", "é", "\xff", " ", "\t", separator, separator) }
		list := func() string { return some(3, "0,", "2,", "5,", "1-2,", "-1,", "1-,", "3-1,", "-,", ",") }
		questions = append(questions, question,
			[]string{one("map", "map with key", "reduce"), list() + one("", ":"+list(), ":"+list()), separator, field(), field(), field()})
	}
	wrong := 0
	for i, want := range javatest.Ask(t, questions) {
		q, lines := questions[i], ""
		for _, value := range q[4:] {
			lines += q[3] + "=" + value + "\n"
		}
		var got string
		var err error
		switch q[0] {
		case "aggregate":
			got, err = run(reducer, lines)
		case "combine":
			got, err = run(AggregateCombiner, lines)
			got = strings.ToValidUTF8(got, "\ufffd")
		default:
			got, err = selecting(q[0], q[1], q[2], lines)
		}
		if err != nil {
			got = javatest.Thrown
		}
		if got != want {
			if wrong++; wrong <= 10 {
				t.Errorf("%q: got %q, Hadoop says %q", q, got, want)
			}
		}
	}
}

func BenchmarkLongValueSum(b *testing.B) {
	filter := reducer(new(printer))
	key, value := []byte("LongValueSum:word"), []byte("1")
	b.ReportAllocs()
	for b.Loop() {
		if err := filter.Add(key, value); err != nil {
			b.Fatal(err)
		}
	}
}
