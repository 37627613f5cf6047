// Package pages drives the reports and the live pages in a real browser, and reads the workbook with openpyxl.
package pages

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

// patience turns a hang into a failure.
const patience = 2 * time.Minute

// browser is a tab in a Chromium of its own. An exception or a breach of the page's policy fails the test.
type browser struct {
	tb  testing.TB
	ctx context.Context
}

func newBrowser(tb testing.TB) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Need(tb, "KOZO_TEST_CHROMIUM", "the Chromium program")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1280, 1000), chromedp.WSURLReadTimeout(patience))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), patience)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	b := browser{tb, ctx}
	b.do()
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && (message.Exception != nil || strings.Contains(message.Text, "Content Security Policy")) {
				tb.Errorf("the page says: %s", message.Text)
			}
		}
	}()
	tb.Cleanup(func() {
		cancel()
		<-done
	})
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.tb.Fatal(err)
	}
}

func evaluate[T any](b browser, expression string) T {
	b.tb.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.tb.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b browser) open(url string) {
	b.tb.Helper()
	b.do(chromedp.Navigate(url))
}

func (b browser) click(selector string) {
	b.tb.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) text(selector string) string {
	b.tb.Helper()
	return evaluate[string](b, fmt.Sprintf("document.querySelector(%q)?.textContent ?? ''", selector))
}

// await waits until an element holds some text.
func (b browser) await(selector, want string) {
	b.tb.Helper()
	for deadline := time.Now().Add(patience / 4); !strings.Contains(b.text(selector), want); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.tb.Fatalf("%s holds %q, want %q", selector, b.text(selector), want)
		}
	}
}

// picture is the lanes as they are painted, after the next frame.
func (b browser) picture() string {
	return evaluate[string](b, `new Promise(requestAnimationFrame).then(() => document.querySelector(".lanes").toDataURL())`)
}

// onLanes brings the lanes into view, and gives the point so far across their first lane.
func (b browser) onLanes(share float64) (x, y float64) {
	box := evaluate[[]float64](b, `{
		document.querySelector("#timeline").scrollIntoView();
		const box = document.querySelector(".lanes").getBoundingClientRect();
		[box.left, box.top, box.width]
	}`)
	return box[0] + share*box[2], box[1] + 5
}

// newSandbox gives the jobs a port that no other test's have.
func newSandbox(tb testing.TB) *kozotest.Sandbox {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	box := kozotest.New(tb)
	box.Env = append(box.Env, fmt.Sprint("KOZO_UI_PORT=", listener.Addr().(*net.TCPAddr).Port))
	return box
}

// serving is a job or `kozo ui`, with the address that it printed.
type serving struct {
	cmd *exec.Cmd
	url string
}

func start(t *testing.T, box *kozotest.Sandbox, lead, name string, args ...string) serving {
	t.Helper()
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := box.Command(name, args...)
	cmd.Stdout, cmd.Stderr = in, in
	err = cmd.Start()
	if in.Close(); err != nil {
		t.Fatal(err)
	}
	s := serving{cmd: cmd}
	t.Cleanup(func() {
		s.stop()
		out.Close()
	})
	pattern, said := regexp.MustCompile(lead+`(http://\S+)$`), ""
	for lines := bufio.NewScanner(out); lines.Scan(); said += lines.Text() + "\n" {
		if match := pattern.FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, out) //nolint:errcheck // It ends with the test.
			s.url = match[1]
			return s
		}
	}
	t.Fatalf("no address in:\n%s", said)
	return s
}

func (s serving) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // It may have ended.
	_ = s.cmd.Wait()
}
