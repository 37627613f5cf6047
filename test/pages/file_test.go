package pages

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

const markup = `</script></title><img src=x onerror="window.broken=1"><!--`

// runHostile runs a job with markup in its name, a key, a counter and stderr. Its first attempt fails.
func runHostile(box *kozotest.Sandbox, name string) {
	box.Write("in", strings.Repeat(markup+"\t1\n", 5)+"象\t1\n")
	box.Script("map.sh", `echo 'reporter:counter:<b>group,<i>name,1' >&2`,
		`case $mapreduce_task_attempt_id in *_0) head -n 1 >&2; exit 3;; esac`, "cat")
	box.MustRun("kozo", "run", "-D", "mapreduce.job.name="+name, "-D", "mapreduce.map.maxattempts=2", "-D", "db.password=hunter2",
		"-input", "in", "-output", "out", "-mapper", "./map.sh", "-reducer", "cat", "-numReduceTasks", "2")
}

func TestMarkupStaysText(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	runHostile(box, markup)
	box.MustRun("kozo", "report", "-o", "job.html")
	ui := start(t, box, "Open ", "kozo", "ui")
	check := func() {
		t.Helper()
		for _, selector := range []string{"title", "h1", "#keys", "#failures pre:last-of-type"} {
			b.await(selector, markup)
		}
		b.await("#counters", "<b>group")
		if evaluate[bool](b, `"broken" in window || document.querySelector("img") !== null`) {
			t.Error("markup was taken as such")
		}
	}
	b.open("file://" + box.Path("job.html"))
	check()
	b.open(ui.url)
	b.await("td a", markup)
	b.click("td a")
	check()
	if strings.Contains(box.Read("job.html"), "hunter2") {
		t.Error("the file holds a password")
	}
}

func TestZoomAndSelection(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	box.MustRun("kozo", "report", recordJob(t, 40, 2, 2), "-o", "job.html")
	b.open("file://" + box.Path("job.html"))
	b.await("#range", "44 attempts")
	whole := b.picture()
	x, y := b.onLanes(0.3)
	for name, zoom := range map[string]chromedp.Action[chromedp.Void]{
		"button": chromedp.Click(chromedp.CSS("#zoom-in")),
		"key":    chromedp.SendKeys(chromedp.CSS(".lanes"), "+"),
		"drag": chromedp.Steps(
			chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x+100, y, chromedp.ButtonLeft),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x+100, y, chromedp.ButtonLeft)),
		"wheel": chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, x, y, func(p *input.DispatchMouseEventParams) {
			p.DeltaX, p.DeltaY, p.Modifiers = 1, -100, int64(kb.ModifierCtrl)
		}),
	} {
		b.onLanes(0)
		b.do(zoom)
		if b.await("#range", ", from "); b.picture() == whole {
			t.Errorf("zooming by %s painted nothing new", name)
		}
		b.click("#zoom-all")
		if b.await("#range", "44 attempts"); b.picture() != whole {
			t.Errorf("the whole job looks different after zooming by %s", name)
		}
	}

	x, y = b.onLanes(0.2)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.await("#tooltip", "node0, slot 0")
	b.do(chromedp.SendKeys(chromedp.CSS(".lanes"), kb.ArrowRight))
	b.await("#chosen", "m_000000_0")
	b.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown))
	b.await("#chosen", "node1, slot 0")

	b.do(chromedp.EmulateViewport(360, 700))
	kozotest.Await(t, func() error {
		if width := evaluate[int](b, settled+".then(() => document.documentElement.scrollWidth)"); width > 360 {
			return fmt.Errorf("a narrow screen has to scroll sideways, over %d pixels", width)
		}
		return nil
	})
}

func TestFindingLeadsToItsBar(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	box.MustRun("kozo", "report", recordJob(t, 40, 2, 2), "--against", recordJob(t, 8, 2, 2), "-o", "job.html")
	b.open("file://" + box.Path("job.html"))
	b.await("#range", "56 attempts")
	b.await("#against", "maps408")
	b.await(".finding.hot-key", "popular")
	before := b.picture()
	b.click(".finding.hot-key > button")
	b.await("#chosen", "r_000001_0")
	if b.picture() == before || evaluate[string](b, "document.activeElement.className") != "lanes" {
		t.Error("the chart did not change, or did not take the focus")
	}
}

func TestOpenpyxlReadsTheWorkbook(t *testing.T) {
	python := testenv.Need(t, "KOZO_TEST_OPENPYXL", "a Python that has openpyxl")
	script, err := filepath.Abs("testdata/dump.py")
	if err != nil {
		t.Fatal(err)
	}
	box := newSandbox(t)
	const name = "=1+1 売上集計"
	runHostile(box, name)
	box.MustRun("kozo", "report", "out", "-o", "job.xlsx")
	sheets := kozotest.Decode[[]struct {
		Name, Frozen, Filter string
		// Rows holds each cell as openpyxl's type, a colon and the value.
		Rows [][]string
	}](t, box.MustRun(python, script, "job.xlsx").Stdout)
	if len(sheets) != 3 {
		t.Fatalf("%d sheets", len(sheets))
	}
	values := map[string]string{}
	for _, row := range sheets[0].Rows {
		values[row[0]] = row[1]
	}
	for label, want := range map[string]string{
		"Name": "s:" + name, "FAILED_MAPS": "n:1", "FAILED_REDUCES": "n:0", "Map output records": "n:6", "Spilled Records": "n:6", "Submitted": "d:20",
	} {
		if got := values["s:"+label]; !strings.HasPrefix(got, want) {
			t.Errorf("%s is %q, want %q", label, got, want)
		}
	}
	chart := sheets[1]
	if chart.Frozen != "C2" || !strings.HasSuffix(chart.Filter, "5") || len(chart.Rows) != 5 {
		t.Fatalf("frozen at %q, filter %q, %d rows", chart.Frozen, chart.Filter, len(chart.Rows))
	}
	for _, want := range []struct{ attempt, title, value string }{
		{"m_000000_0", "status", "s:FAILED"}, {"m_000000_0", "error", markup}, {"m_000000_1", "input records", "n:6"},
		{"r_000001_0", "part file", "s:part-00001"}, {"r_000001_0", "start", "d:20"}, {"r_000001_0", "total-time", "n:"},
		{"r_000001_0", "shuffle-time", "n:"}, {"r_000001_0", "sort-time", "n:"}, {"r_000001_0", "reduce-time", "n:"},
	} {
		row := slices.IndexFunc(chart.Rows, func(row []string) bool { return strings.HasSuffix(row[1], want.attempt) })
		if got := chart.Rows[row][slices.Index(chart.Rows[0], "s:"+want.title)]; !strings.Contains(got, want.value) {
			t.Errorf("%+v: got %q", want, got)
		}
	}
}

func TestReportCommand(t *testing.T) {
	box := newSandbox(t)
	runHostile(box, "orders from /private/place")
	box.MustRun("kozo", "report", "--redact", "-o", "job.html")
	page := box.Read("job.html")
	for _, private := range []string{box.Dir, "/private/place", "onerror", "象", "map.sh", "hunter2", `\u003cb\u003egroup`} {
		if strings.Contains(page, private) {
			t.Errorf("the redacted page holds %q", private)
		}
	}
	if info, err := os.Stat(box.Path("job.html")); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(page, "exited with status 3") {
		t.Errorf("the page is not private, or lacks the failure: %v", err)
	}
	for args, want := range map[string]string{
		"-o job.pdf": ".html or .xlsx", "--against out -o job.xlsx": "one job", "-o missing/job.html": "no such file", "out --id job_1_0001": "holds no job",
	} {
		if result := box.Run("kozo", append([]string{"report"}, strings.Fields(args)...)...); result.Status == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %+v", args, result)
		}
	}
}
