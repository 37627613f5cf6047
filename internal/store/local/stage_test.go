package local

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kozo/internal/store"
)

func startJob(tb testing.TB, dir, tag string, parts int) store.Staging {
	tb.Helper()
	staging, err := New().Stage(tb.Context(), dir, tag)
	check(tb, err)
	for i := range parts {
		draft := staging.Draft("try" + strconv.Itoa(i))
		w, err := draft.Create(tb.Context(), "part-"+strconv.Itoa(i))
		check(tb, err)
		_, err = io.WriteString(w, tag)
		check(tb, err)
		check(tb, w.Close())
		check(tb, draft.Keep(tb.Context()))
	}
	return staging
}

func TestOutputIsPrivateUntilPublished(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	dir := t.TempDir()
	staging := startJob(t, dir+"/out", "job", 1)
	wantMode(t, dir+"/.out.kozo-job", 0o700)
	check(t, staging.Commit(t.Context(), true))
	wantMode(t, dir+"/out", 0o750)
	wantMode(t, dir+"/out/part-0", 0o640)
	wantMode(t, dir+"/out/_SUCCESS", 0o640)
}

func TestLongOutputName(t *testing.T) {
	dir, name := t.TempDir(), strings.Repeat("日", 85)
	check(t, startJob(t, dir+"/"+name, "job_1234567890123_0001", 1).Commit(t.Context(), true))
	wantEntries(t, dir, name)
}

func TestDraftIsMadeOnlyWhenUsed(t *testing.T) {
	dir := t.TempDir()
	staging := startJob(t, dir+"/out", "job", 0)
	draft := staging.Draft("try")
	folder := strings.TrimPrefix(draft.URI(), store.LocalRoot)
	check(t, os.Mkdir(folder, 0o777)) // as a script may
	check(t, os.WriteFile(folder+"/side", nil, 0o666))
	check(t, draft.Keep(t.Context()))
	check(t, staging.Commit(t.Context(), false))
	wantEntries(t, dir+"/out", "side")
}

func TestKilledJobIsSweptAndLiveJobIsNot(t *testing.T) {
	const variable = "KOZO_TEST_STAGE"
	if out := os.Getenv(variable); out != "" {
		staging := startJob(t, out, "other", 1)
		fmt.Println("staged")
		_, _ = io.ReadAll(os.Stdin) // until it is killed
		check(t, staging.Abort(t.Context()))
		return
	}
	dir := t.TempDir()
	other := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	other.Env = append(os.Environ(), variable+"="+dir+"/out")
	_, err := other.StdinPipe()
	check(t, err)
	stdout, err := other.StdoutPipe()
	check(t, err)
	check(t, other.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	check(t, err)

	check(t, startJob(t, dir+"/out", "second", 1).Abort(t.Context()))
	wantEntries(t, dir+"/.out.kozo-other/output", "part-0")
	check(t, other.Process.Kill())
	_ = other.Wait()
	check(t, startJob(t, dir+"/out", "third", 1).Commit(t.Context(), true))
	wantEntries(t, dir, "out")
}

func BenchmarkStaging(b *testing.B) {
	for _, parts := range []int{1, 1000} {
		b.Run(strconv.Itoa(parts), func(b *testing.B) {
			for b.Loop() {
				check(b, startJob(b, b.TempDir()+"/out", "job", parts).Commit(b.Context(), true))
			}
		})
	}
}
