package conf

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kozo/internal/javatext/javatest"
)

func define(definitions ...string) *Conf {
	c := New()
	c.Define(definitions)
	return c
}

func TestOldNames(t *testing.T) {
	if !slices.IsSortedFunc(renames[:], func(a, b rename) int { return strings.Compare(a.old, b.old) }) {
		t.Error("renames is not sorted")
	}
	for _, test := range [][]string{
		{"mapred.reduce.tasks=3"},
		{"mapred.reduce.tasks=2", "mapred.reduce.tasks=3"},
		{"mapred.reduce.tasks=2", "mapreduce.job.reduces=3"},
		{"mapreduce.job.reduces=3", "mapred.reduce.tasks=2"},
	} {
		if c := define(test...); c.Get("mapreduce.job.reduces") != "3" || c.Get("mapred.reduce.tasks") != "3" || !c.Given("mapreduce.job.reduces") {
			t.Errorf("%q gives %v", test, maps.Collect(c.All()))
		}
	}
}

func TestExpansion(t *testing.T) {
	t.Setenv("KOZO_SET", "e")
	t.Setenv("KOZO_EMPTY", "")
	for text, want := range map[string]string{
		"${n}/${mapred.job.name}": "3/3x", "${${which}}": "3", "${none}${n}": "${none}${n}", "${a}x": "${a}x", "${ n}$${n}": "${ n}$3",
		"${env.KOZO_SET}": "e", "${env.KOZO_EMPTY:-d}": "d", "${env.KOZO_EMPTY-d}": "", "${env.KOZO_UNSET-d}": "d",
	} {
		c := define("a="+text, "n=3", "which=n", "mapreduce.job.name=${n}x")
		if got := c.Get("a"); got != want || c.CheckVariables() != nil {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
	if err := define("a=${b}", "b=${a}x").CheckVariables(); err == nil || !strings.Contains(err.Error(), "property a") {
		t.Errorf("a circle gives %v", err)
	}
}

func TestTypedValues(t *testing.T) {
	c := define("hex= -0x1F ", "big=3000000000", "size=64M", "huge=9e", "yes= TRUE", "other=1", "list= a, ,b ", "f=0.5f")
	if n, err := c.Int("hex", 0); n != -31 || err != nil {
		t.Errorf("Int = %d, %v", n, err)
	}
	if n, err := c.Int64("unset", 7); n != 7 || err != nil {
		t.Errorf("Int64 = %d, %v", n, err)
	}
	if n, err := c.Bytes("size", 0); n != 64<<20 || err != nil {
		t.Errorf("Bytes = %d, %v", n, err)
	}
	if f, err := c.Float("f", 0); f != 0.5 || err != nil {
		t.Errorf("Float = %g, %v", f, err)
	}
	if _, err := c.Int("big", 0); err == nil || err.Error() != `property big: "3000000000" does not fit in 32 bits` {
		t.Errorf("Int of a big number gives %v", err)
	}
	if n, err := c.Bytes("huge", 0); err == nil {
		t.Errorf("Bytes overflows to %d", n)
	}
	if !c.Bool("yes", false) || c.Bool("other", false) || !slices.Equal(c.Strings("list"), []string{"a", "b"}) {
		t.Error("Bool or Strings misreads")
	}
}

func TestJSONAndCloneKeepEveryByte(t *testing.T) {
	t.Setenv("KOZO_SET", "here")
	c := define("a=\xff\x01<", "empty=", "mapred.job.name=${env.KOZO_SET}")
	want := maps.Collect(c.All())
	c.Clone().Set("a", "changed")
	data, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("KOZO_SET", "elsewhere")
	var back Conf
	if err := json.Unmarshal(data, &back); err != nil || !maps.Equal(maps.Collect(back.All()), want) || !back.Given("a") {
		t.Errorf("%s reads back as %q, %v", data, maps.Collect(back.All()), err)
	}
}

func TestDecodedConfIgnoresItsNewEnvironment(t *testing.T) {
	t.Setenv("KOZO_PASSWORD", "hunter2")
	c := define("n\xffme=\xfe", "login=${env.KOZO_PASSWORD}", "later=${env.KOZO_LATER}", "either=${env.KOZO_LATER:-none}", "dir=${user.dir}")
	want, wantMasked := maps.Collect(c.All()), c.Masked()
	var wire bytes.Buffer
	if err := gob.NewEncoder(&wire).Encode(struct{ Conf *Conf }{c}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KOZO_PASSWORD", "other")
	t.Setenv("KOZO_LATER", "set")
	t.Chdir(t.TempDir())
	var back struct{ Conf *Conf }
	if err := gob.NewDecoder(&wire).Decode(&back); err != nil {
		t.Fatal(err)
	}
	if got := back.Conf.Clone(); !maps.Equal(maps.Collect(got.All()), want) || !maps.Equal(got.Masked(), wantMasked) {
		t.Errorf("got %q and %q, want %q and %q", maps.Collect(got.All()), got.Masked(), want, wantMasked)
	}
}

func TestSuggest(t *testing.T) {
	for name, want := range map[string]string{
		"mapred.reduce.task":                  "mapred.reduce.tasks",
		"mapred.job.reduces":                  "mapreduce.job.reduces",
		"mapreduce.reduce.tasks":              "mapred.reduce.tasks",
		"mapred.compress.map.out":             "mapred.compress.map.output",
		"mapred.text.key.partitioner.option":  "mapred.text.key.partitioner.options",
		"stream.map.output.field.seperator":   "stream.map.output.field.separator",
		"stream.map.input.ignorekey":          "stream.map.input.ignoreKey",
		"mapred.reduce.tasks":                 "",
		"stream.reduce.input.field.separator": "",
		"mapreduce.job.queuename":             "",
		"my.job.name":                         "",
		"n":                                   "",
	} {
		if got, _ := Suggest(name); got != want {
			t.Errorf("Suggest(%s) = %q, want %q", name, got, want)
		}
	}
}

func TestSecrets(t *testing.T) {
	for name, want := range map[string]bool{
		"fs.s3a.secret.key": true, "fs.s3a.access.key": true, "fs.s3a.session.token": true, "fs.s3n.awsSecretAccessKey": true,
		"fs.azure.account.key.me.blob.core.windows.net": true, "fs.s3a.server-side-encryption.key": true, "ssl.server.keystore.pass": true,
		"PGPASSWORD": true, "GITHUB_TOKEN": true, "apiKey": true, "MYSQL_PWD": true, "pagerank.pass": false, "db.password": true,
		"PWD": false, "tokenizer": false, "max.tokens": false, "sort.key": false, "stream.num.map.output.key.fields": false,
		"db.password.file": false, "fs.s3a.aws.credentials.provider": false, "passes": false, "": false,
	} {
		if IsSecret(name) != want {
			t.Errorf("IsSecret(%q) = %t", name, !want)
		}
	}

	t.Setenv("KOZO_TOKEN", "hush")
	c := define("db.password=hush", "copy=x${db.password}", "from.env=${env.KOZO_TOKEN}",
		"stream.addenvironment=A=1 MAPS_KEY=hush B=2", "in=s3n://id:hu/sh+hush@bucket/a,hdfs://host:8020/a@b", "pin=ftp://me:1234@host",
		"url=jdbc:x://host/db?user=me&password=hush", "stream.map.streamprocessor=m.py+--token+%27hush+hush%27+-v")
	want := map[string]string{
		"db.password": Mask, "copy": "x" + Mask, "from.env": Mask, "stream.addenvironment": "A=1 MAPS_KEY=" + Mask + " B=2",
		"in": "s3n://id:" + Mask + "@bucket/a,hdfs://host:8020/a@b", "pin": "ftp://me:" + Mask + "@host",
		"url": "jdbc:x://host/db?user=me&password=" + Mask, "stream.map.streamprocessor": "m.py+--token+%3Credacted%3E+-v",
	}
	if got := c.Masked(); !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestAgainstHadoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	some := func(most int, choices ...string) (text string) {
		for range random.IntN(most + 1) {
			text += choices[random.IntN(len(choices))]
		}
		return text
	}
	questions, ours := [][]string{{"names"}}, []string{""}
	ask := func(answer string, err error, question ...string) {
		if err != nil {
			answer = javatest.Thrown
		}
		questions, ours = append(questions, question), append(ours, answer)
	}
	for _, r := range renames {
		ask("1", nil, "current", r.old, r.current)
	}
	for range 2000 {
		text := func() string {
			return some(5, "${a}", "${b}", "${b}", "${c}", "${", "$", "{", "}", " ", "b", "${env.KOZO_UNSET:-b}")
		}
		a, b := text(), text()
		if got, ok := expand(a, define("a="+a, "b="+b).variable); ok {
			ask(got, nil, "expand", a, b)
		}
		number := some(4, "1", "0", "0x", "-", "+", " ", "F", "2147483647", "k")
		n, err := define("a="+number).Int("a", 0)
		ask(strconv.Itoa(n), err, "int", number)
	}
	answers := javatest.Ask(t, questions)
	names := strings.Split(answers[0], "\n")
	if len(names) < 1000 {
		t.Errorf("Hadoop lists only %d properties", len(names))
	}
	for _, name := range names {
		if meant, ok := Suggest(name); ok {
			t.Errorf("the real property %s is taken for %s", name, meant)
		}
	}
	for i := 1; i < len(answers); i++ {
		if ours[i] != answers[i] {
			t.Errorf("%q: got %q, Hadoop says %q", questions[i], ours[i], answers[i])
		}
	}
}
