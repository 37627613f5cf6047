package pages

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"kozo/test/kozotest"
)

// startGated starts a job of two maps. Each waits until the sandbox has a file named after the job and the map.
func startGated(t *testing.T, box *kozotest.Sandbox, name string) serving {
	box.Write("in/a", "a\t1\n")
	box.Write("in/b", "b\t1\n")
	box.Script("gated.sh", `echo "at the gate" >&2`, `until [ -e "$GATE$mapreduce_task_partition" ]; do sleep 0.05; done`, "cat")
	return start(t, box, "track it at ", "kozo", "run", "-D", "mapreduce.job.name="+name, "-cmdenv", "GATE="+box.Path(name),
		"--slots", "2", "-input", "in", "-output", name+"-out", "-mapper", "./gated.sh")
}

func parse(t *testing.T, address string) (u *url.URL, token string) {
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u, strings.TrimPrefix(u.Fragment, "token=")
}

// awaitEnd waits for a watched job to exit and for its page to show how, and returns the process's error.
// A job serves for two seconds after the page last asked. A browser that is slower than that needs `kozo ui`.
func awaitEnd(t *testing.T, b browser, box *kozotest.Sandbox, job serving, state string) error {
	t.Helper()
	err := job.cmd.Wait()
	if evaluate[bool](b, `performance.now() - 2000 >= performance.getEntriesByType("resource")
		.findLast((request) => request.name.includes("/api/job?") && request.responseStatus === 200).startTime`) {
		defer start(t, box, "Open ", "kozo", "ui").stop()
	}
	b.await("#title", state)
	return err
}

func TestProgressToTheEndAndLaterUnderUI(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	job := startGated(t, box, "one")
	b.open(job.url)
	b.await("#facts", "0 of 2")
	b.await("#range", "2 attempts")
	b.do(chromedp.SendKeys(chromedp.CSS(".lanes"), kb.ArrowRight))
	b.await("#chosen pre", "at the gate")
	box.Write("one0", "")
	b.await("#facts", "1 of 2")
	box.Write("one1", "")
	if err := awaitEnd(t, b, box, job, "Succeeded"); err != nil {
		t.Fatal(err)
	}

	ui := start(t, box, "Open ", "kozo", "ui")
	b.do(chromedp.Reload())
	b.await("#title", "Succeeded")

	bare, _, _ := strings.Cut(job.url, "#")
	b.open("about:blank")
	b.open(bare)
	b.await(".banner", "needs a token")
	b.open(ui.url)
	b.await("table", "Succeeded")
	b.open(bare)
	b.await("#title", "Succeeded")
}

func TestPortPassesToTheNextJobWhichIsThenKilled(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	first, second := startGated(t, box, "first"), startGated(t, box, "second")
	one, _ := parse(t, first.url)
	if two, _ := parse(t, second.url); one.Host != two.Host {
		t.Errorf("two jobs have two ports: %s and %s", one, two)
	}
	b.open(second.url)
	b.await("#title", "secondRunning")
	first.kill()
	box.Write("second0", "")
	b.await("#facts", "1 of 2")
	b.click("#kill")
	b.click("#kill-confirm")
	if err := awaitEnd(t, b, box, second, "Killed"); err == nil || box.Exists("second-out") {
		t.Errorf("the job was not killed: %v", err)
	}
}

func TestAnotherSiteCanNeitherReadNorKill(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	job := startGated(t, box, "one")
	b.open(job.url)
	b.await("#title", "Running")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>elsewhere") }))
	defer site.Close()
	b.open(site.URL)
	u, _ := parse(t, job.url)
	if got := evaluate[string](b, fmt.Sprintf(`Promise.allSettled([
		fetch("http://%s/api/job?%s"), fetch("http://%[1]s/api/kill?%[2]s", {method: "POST", mode: "no-cors"}),
	]).then(([read]) => read.status)`, u.Host, u.RawQuery)); got != "rejected" {
		t.Errorf("reading was %s", got)
	}
	box.Write("one0", "")
	box.Write("one1", "")
	if err := job.cmd.Wait(); err != nil {
		t.Errorf("the job did not run to its end: %v", err)
	}
}

func TestTheNextOwnerOfThePortIsNotSentTheToken(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	job := startGated(t, box, "one")
	b.open(job.url)
	b.await("#title", "Running")
	job.kill()
	b.await(".banner", "Nothing is serving")
	u, token := parse(t, job.url)
	listener, err := net.Listen("tcp", u.Host)
	if err != nil {
		t.Fatal(err)
	}
	requests := make(chan []byte, 100)
	stranger := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		requests <- request
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, "no")
	})}}
	stranger.Start()
	defer stranger.Close()
	for range 2 {
		if request := <-requests; strings.Contains(string(request), token) {
			t.Errorf("the stranger got:\n%s", request)
		}
	}
	if next, _ := parse(t, startGated(t, box, "two").url); next.Host == u.Host {
		t.Errorf("a new job points at the stranger: %s", next)
	}
}

func TestUIServesAFolderOfHistories(t *testing.T) {
	b, box := newBrowser(t), newSandbox(t)
	b.open(start(t, box, "Open ", "kozo", "ui", recordJob(t, 8, 2, 2)).url)
	b.await("table", "8 of 8")
	b.click("td a")
	b.await("#range", "12 attempts")
}

func TestTheTokenReachesNoScriptAndNoHistory(t *testing.T) {
	box := newSandbox(t)
	box.Write("in", "a\n")
	job := start(t, box, `INFO mapreduce\.Job: The url to track the job: `,
		"mapred", "streaming", "-fs", "file:///", "-input", "in", "-output", "out", "-mapper", "env")
	if err := job.cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	_, token := parse(t, job.url)
	for _, dir := range []string{box.Home, box.Path("out")} {
		for path, content := range kozotest.Tree(t, dir) {
			if strings.Contains(content, token) {
				t.Errorf("%s holds the token", path)
			}
		}
	}
	box.Env = append(box.Env, "KOZO_UI_PORT=off")
	if said := box.MustRun("kozo", "run", "-input", "in", "-output", "quiet", "-mapper", "cat").Stderr; strings.Contains(said, "http") {
		t.Errorf("with the pages off: %s", said)
	}
}
