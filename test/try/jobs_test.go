package try

import (
	"slices"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

// scripts are the programs of the table's jobs. The input's fields are a day, a user, a count and a price.
var scripts = map[string]string{
	"count":       `awk '{ print $2 "\t1" }'`,
	"counts":      `awk '{ print $2 "\t" $3 }'`,
	"prices":      `awk '{ print $2 "\t" $4 }'`,
	"signed":      `awk '{ print $2 "\t" ($3 % 2 ? $4 : -$4) * 7.31 }'`,
	"by-day":      `awk '{ print $2 "\t" $1 "\t" $3 }'`,
	"in-mapper":   `awk '{ n[$2] += $4 / 3 } END { for (k in n) print k "\t" n[k] }'`,
	"by-file":     `awk '{ print ENVIRON["map_input_file"] "\t1" }'`,
	"numbered":    `awk '{ print $2 "\t" NR }'`,
	"skip-first":  `awk 'NR > 1 { print $2 "\t1" }'`,
	"skip-header": `awk 'NR > 1 || ENVIRON["map_input_start"] > 0 { print $2 "\t1" }'`,
	"needs-head":  `awk 'NR == 1 && $1 != 0 { print "no header" > "/dev/stderr"; exit 2 } { print $2 "\t1" }'`,
	"by-clock":    `awk 'BEGIN { srand() } rand() < 0.5 { print $2 "\t1" }'`,
	"by-pid":      `awk -v seed=$$ 'BEGIN { srand(seed) } { print $2 "\t" int(rand() * 100) }'`,
	"tagged":      `awk '{ if (!seen[$2]++) print $2 "\t0 name"; print $2 "\t1 " $3 }'`,
	"route":       `awk '{ print length($2) % 3 "\t" $2 "\t" $3 }'`,
	"aggregates":  `awk '{ print "DoubleValueSum:" $2 "\t" $4; print "UniqValueCount:all\t" $2 }'`,
	"fruitless":   `grep no-such-word`,

	"sum":       group(`s += $2`, `s`),
	"exact-sum": group(`s += $2 / 7`, `sprintf("%.17g", s)`),
	"cents":     group(`s += $2`, `sprintf("%.2f", s)`),
	"max":       group(`if (n == 1 || $2 > s) s = $2`, `s`),
	"mean":      group(`s += $2`, `s / n`),
	"lines":     group(``, `n`),
	"first":     group(`if (n == 1) s = $2`, `s`),
	"list":      group(`s = s "," $2`, `s`),
	"labelled":  group(`s += $2`, `"total=" s`),
	"doubled":   group(`s += $2`, `2 * s`),
	"join":      group(`if (n == 1 && $2 !~ /^0/) { print "no name" > "/dev/stderr"; exit 3 }`, `1`),
	"sum-count": group(`s += $2; c += (NF > 2 ? $3 : 1)`, `s "\t" c`),
	"ratio":     group(`s += $2; c += (NF > 2 ? $3 : 1)`, `s / c`),
	"hash-sum":  `awk '{ s[$1] += $2 } END { for (k in s) print k "\t" s[k] }'`,
	"rekey":     `awk '{ print substr($1, 1, 2) "\t" $2 }'`,
	"pick":      `awk -v seed=$$ 'BEGIN { srand(seed) } rand() < 0.5'`,
	"word-set":  `awk -v seed=$$ 'BEGIN { srand(seed) } !seen[$1]++ { s = rand() < 0.5 ? s " " $1 : $1 " " s } END { print s }'`,
}

// group is a reducer that runs step for each of a key's n values, and prints the key and result.
func group(step, result string) string {
	flush := `if (n) print k "\t" ` + result
	return `awk -F '\t' '$1 != k { ` + flush + `; k = $1; n = s = c = 0 } { n++; ` + step + ` } END { ` + flush + ` }'`
}

const secondarySort = " -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1" +
	" -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner -numReduceTasks 3"

func TestVerdicts(t *testing.T) {
	t.Parallel()
	// Checks that are not named must be fine. One with a question mark cannot tell.
	for _, c := range []struct{ name, options, want string }{
		{"word count", "-mapper count -combiner sum -reducer sum -numReduceTasks 4", ""},
		{"maximum", "-mapper prices -combiner max -reducer max", ""},
		{"sum of fractions", "-mapper prices -combiner sum -reducer sum", ""},
		{"sum that cancels", "-mapper signed -combiner sum -reducer cents", ""},
		{"sum in full precision", "-mapper signed -reducer exact-sum", ""},
		{"mean by sum and count", "-mapper prices -combiner sum-count -reducer ratio", ""},
		{"mean with no combiner", "-mapper prices -reducer mean", ""},
		{"hash order", "-mapper counts -reducer hash-sum", ""},
		{"words in any order", "-mapper counts -reducer word-set", ""},
		{"in-mapper combining", "-mapper in-mapper -reducer sum", ""},
		{"map only", "-mapper prices -reducer NONE", ""},
		{"sort through cat", "-mapper counts -reducer cat", ""},
		{"sort with no reducer", "-mapper counts", ""},
		{"secondary sort", "-mapper by-day -reducer list" + secondarySort, ""},
		{"input file", "-mapper by-file -combiner sum -reducer sum", ""},
		{"header by offset", "-mapper skip-header -reducer sum", ""},
		{"header of whole files", "-mapper skip-first -reducer sum -D mapred.min.split.size=1000000000", ""},
		{"balanced", "-mapper counts -reducer sum -partitioner balanced -numReduceTasks 5", ""},
		{"explicit", "-mapper route -combiner sum -reducer sum -partitioner explicit -numReduceTasks 3", ""},
		{"aggregate", "-mapper aggregates -reducer aggregate", ""},
		{"a line for each map", "-mapper numbered -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -reducer NONE", ""},
		{"grep finds nothing", "-mapper fruitless -reducer sum", "value-order?"},
		{"random by the clock", "-mapper by-clock -reducer sum", "splits?"},
		{"random mapper", "-mapper by-pid -combiner sum -reducer sum", "splits?"},
		{"random reducer", "-mapper counts -reducer pick", "splits? value-order?"},

		{"first value", "-mapper counts -reducer first", "value-order"},
		{"first price", "-mapper prices -reducer first", "value-order"},
		{"list of values", "-mapper counts -reducer list", "value-order"},
		{"join by luck", "-mapper tagged -reducer join", "value-order"},
		{"ties in a secondary sort", "-mapper by-day -reducer list -D mapreduce.partition.keycomparator.options=-k1,1" +
			" -D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator" + secondarySort, "value-order"},
		{"line numbers", "-mapper numbered -reducer max", "splits"},
		{"header of each split", "-mapper skip-first -reducer sum", "splits"},
		{"mapper that needs a header", "-mapper needs-head -reducer sum", "splits"},
		{"totals with no reducer", "-mapper in-mapper -reducer NONE", "splits"},
		{"mean of means", "-mapper prices -combiner mean -reducer mean", "combiner"},
		{"count of counts", "-mapper count -combiner lines -reducer lines", "combiner"},
		{"combiner that counts", "-mapper count -combiner lines -reducer sum", "combiner"},
		{"combiner with its own format", "-mapper counts -combiner labelled -reducer sum", "combiner"},
		{"combiner that scales", "-mapper counts -combiner doubled -reducer sum", "combiner"},
		{"combiner that changes keys", "-mapper counts -combiner rekey -reducer sum", "combiner"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			box := kozotest.New(t)
			box.Write("in/a", sales(1, 8000))
			box.Write("in/b", sales(2, 8000))
			args := append([]string{"-input", "in"}, strings.Fields(c.options)...)
			for name, text := range scripts {
				if slices.Contains(args, name) {
					box.Script(name, text)
				}
			}
			report, status := try(t, box, args...)
			var got []string
			for _, check := range report.Checks {
				switch check.Verdict {
				case "problem":
					if got = append(got, check.Name); check.Example.Records == 0 || check.Example.Answers[0].Way == "" {
						t.Errorf("%s has no example", check.Name)
					}
				case "cannot tell":
					got = append(got, check.Name+"?")
				}
			}
			slices.Sort(got)
			sound := c.want == "" || strings.HasSuffix(c.want, "?")
			if strings.Join(got, " ") != c.want || len(report.Checks) != 3 || report.OK != sound || (status == 0) != sound {
				t.Errorf("got %q and status %d, want %q: %+v, failure %+v", got, status, c.want, report.Checks, report.Failure)
			}
		})
	}
}
