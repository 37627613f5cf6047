package input

import (
	"os"
	"strings"
	"testing"

	"kozo/internal/split"
)

// corner is an input whose files are called a, b, c and so on.
type corner struct {
	name  string
	files []string
	split split.Settings
	input Settings
}

func xml(begin, end string, slow bool) Settings {
	return Settings{Format: XML, XML: XMLSettings{Begin: begin, End: end, SlowMatch: slow}}
}

var corners = []corner{
	{"every line ending", []string{"a\rb\r\nc\n\n\r\r\nd"}, split.Settings{BlockSize: 3}, Settings{}},
	{"byte order mark", []string{"\ufeffa\n\ufeffb\n"}, split.Settings{BlockSize: 2}, Settings{}},
	{"nothing but a byte order mark", []string{"\ufeff", "\ufeff\n", ""}, split.Settings{}, Settings{}},
	{"delimiter across splits", []string{"a<=>b\n<=<=>c<=>d<="}, split.Settings{BlockSize: 2}, Settings{Delimiter: "<=>"}},
	{"delimiter that overlaps itself", []string{"ab\n\n\ncd\n\nef"}, split.Settings{BlockSize: 3}, Settings{Delimiter: "\n\n"}},
	{"maxlength counts the ending", []string{"\ufeffab\nabc\nab\r\nab\nabc"}, split.Settings{}, Settings{MaxLineLength: 4}},
	{"maxlength at a split's end", []string{"a\nbbbbbbbbbc\nd\neeeeeeeeeeeeeeeeef\n"}, split.Settings{BlockSize: 10}, Settings{MaxLineLength: 5}},
	{"key separator is one byte", []string{"a:=b:c\n:d\ne\n"}, split.Settings{}, Settings{Format: KeyValue, KeySeparator: ":=", Delimiter: "b"}},
	{"n lines", []string{"a\r\nb\rc\nd\r\ne", ""}, split.Settings{Format: split.NLine, LinesPerMap: 2}, Settings{Format: NLine, Delimiter: "c"}},
	{"n lines after an empty one", []string{"\na\nb\n"}, split.Settings{Format: split.NLine}, Settings{Format: NLine}},
	{"combined", []string{"", "a\nb\nc\nd\ne\nf\ng", "", "h\n", "i\n"}, split.Settings{Format: split.Combine, MaxSize: 5}, Settings{}},
	{"xml never backs up", []string{"<<p>a</p><p>b<</p>c</p><p>d"}, split.Settings{}, xml("<p>", "</p>", false)},
	{"xml across splits", []string{"x<p>a</p><p>bbbbbbb</p> <p>c</p>"}, split.Settings{BlockSize: 9}, xml("<p>", "</p>", false)},
	{"xml with one mark for both", []string{"a|b|c"}, split.Settings{}, xml("|", "|", false)},
	{"xml patterns and CDATA", []string{"<![CDATA[<p>]]><p id=1>a<![CDATA[</p>]]></p><p>b</p>"}, split.Settings{BlockSize: 20}, xml("<p[^>]*>", "</p>", true)},
	{"xml before the first CDATA", []string{"<p>a</p><p><![CDATA[b]]></p><p>c</p>"}, split.Settings{}, xml("<p>", "</p>", true)},
	{"xml out of reach", []string{"............<p>a</p><p>bbbbbbbbbbbb</p><p>c</p>"}, split.Settings{},
		Settings{Format: XML, XML: XMLSettings{Begin: "<p>", End: "</p>", SlowMatch: true, MaxRec: 5}}},
}

func (c corner) writeFiles(t *testing.T) string {
	dir := t.TempDir()
	for i, text := range c.files {
		write(t, dir, string(rune('a'+i)), text)
	}
	return dir
}

// The expectations are what the input formats of Hadoop 3.4.2 gave, warts included.
func TestCornersMatchHadoop(t *testing.T) {
	recorded, err := os.ReadFile("testdata/hadoop.txt")
	must(t, err)
	want := map[string]string{}
	for section := range strings.SplitSeq(string(recorded), "=== ") {
		name, body, _ := strings.Cut(section, "\n")
		want[name] = body
	}
	for _, c := range corners {
		t.Run(c.name, func(t *testing.T) {
			splits := plan(t, c.writeFiles(t), c.split)
			for _, chunk := range []int{1, 5, chunkSize} {
				var got strings.Builder
				for _, sp := range splits {
					got.WriteString(describe(sp, collect(t, c.input, sp, chunk)) + "\n")
				}
				if got.String() != want[c.name] {
					t.Errorf("in chunks of %d got\n%swant\n%s", chunk, &got, want[c.name])
				}
			}
		})
	}
}
