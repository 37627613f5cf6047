// Package pages drives the reports and the live pages in a real browser, and reads the workbook with openpyxl.
package pages

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

// browser is a tab in a Chromium of its own. An exception or a breach of the page's policy fails the test.
type browser struct {
	tb  testing.TB
	ctx context.Context
}

func newBrowser(tb testing.TB) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Need(tb, "KOZO_TEST_CHROMIUM", "the Chromium program")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1280, 1000), chromedp.WSURLReadTimeout(kozotest.Patience))
	ctx, cancel := chromedp.NewExecAllocator(context.WithoutCancel(tb.Context()), options...)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx); err != nil { // Chromium lasts as long as the context of the first step
		cancel()
		tb.Fatal(err)
	}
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
	return browser{tb, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, kozotest.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.tb.Fatal(err)
	}
}

func tryToEvaluate[T any](b browser, expression string) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, kozotest.Patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func evaluate[T any](b browser, expression string) T {
	b.tb.Helper()
	value, err := tryToEvaluate[T](b, expression)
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

// await waits until an element holds some text. The page may meanwhile give way to another.
func (b browser) await(selector, want string) {
	b.tb.Helper()
	kozotest.Await(b.tb, func() error {
		text, err := tryToEvaluate[string](b, fmt.Sprintf("document.querySelector(%q)?.textContent ?? ''", selector))
		return errors.Join(err, kozotest.Lacks(text, want))
	})
}

// settled is a promise that the page has been painted at its present size and place. A new size is noticed in one
// frame and painted in the next, and the pointer finds only what has been painted.
const settled = `(async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); })()`

// picture is the lanes as they are painted.
func (b browser) picture() string {
	return evaluate[string](b, settled+`.then(() => document.querySelector(".lanes").toDataURL())`)
}

// onLanes brings the lanes into view, and gives the point so far across their first lane.
func (b browser) onLanes(share float64) (x, y float64) {
	box := evaluate[[]float64](b, `document.querySelector("#timeline").scrollIntoView(); `+settled+`.then(() => {
		const box = document.querySelector(".lanes").getBoundingClientRect();
		return [box.left, box.top, box.width];
	})`)
	return box[0] + share*box[2], box[1] + 5
}

// newSandbox gives the jobs a free port. It is below those that the system hands out, and those that kozo falls back
// on, so that nothing else takes it between one job and the next.
func newSandbox(tb testing.TB) *kozotest.Sandbox {
	box := kozotest.New(tb)
	kozotest.Await(tb, func() error {
		port := 11000 + rand.IntN(8000)
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return err
		}
		box.Env = append(box.Env, fmt.Sprint("KOZO_UI_PORT=", port))
		return listener.Close()
	})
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

// kill returns once the process has let go of its port.
func (s serving) kill() {
	_ = s.cmd.Process.Kill() // It may have ended.
	_ = s.cmd.Wait()
}

func (s serving) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // It may have ended.
	_ = s.cmd.Wait()
}
