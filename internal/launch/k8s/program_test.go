package k8s

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/launch"
	"kozo/internal/problem"
)

// elf is the start of a Linux program for a machine.
func elf(machine byte) string {
	return "\x7fELF" + strings.Repeat("\x00", 14) + string([]byte{machine, 0})
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInspect(t *testing.T) {
	for content, arch := range map[string]string{
		elf(62): "amd64", elf(183): "arm64", elf(243): "", "\x7fELF": "", "\xcf\xfa\xed\xfe" + elf(62)[4:]: "",
	} {
		p, err := inspect(write(t, filepath.Join(t.TempDir(), "kozo"), content))
		if arch == "" && !strings.Contains(problem.FixOf(err), "kozo.worker.binary") || arch != "" && (err != nil || p.arch != arch) {
			t.Errorf("%q: got %+v, %v; want %q", content, p, err, arch)
		}
	}
}

// scriptProgram is a worker that says how it was called, and echoes a line. Any bytes may follow its last command.
func scriptProgram(t *testing.T, path, tail string) *program {
	const script = "#!/bin/sh\necho \"$0 $*\"; read -r line; echo \"$line\"; exit\n"
	file, err := os.Open(write(t, path, script+tail))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return newProgram(file, int64(len(script+tail)), "amd64")
}

// startShell runs startScript here as it runs in a pod.
func startShell(t *testing.T, scratch, path string) launch.Channel {
	shell := exec.Command("/bin/sh", "-c", startScript, "sh", scratch, "a key")
	shell.Env = []string{"PATH=" + path}
	channel, err := launch.Start(shell)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { channel.Close() })
	return channel
}

// converse ships p, and checks that the worker runs from that path and has the channel to itself.
func converse(t *testing.T, p *program, channel launch.Channel, path string) {
	t.Helper()
	if err := p.ship(channel); err != nil {
		t.Fatal(err, channel.Stderr())
	}
	want := path + " worker --key a key\n"
	greeting := make([]byte, len(want))
	if _, err := io.ReadFull(channel, greeting); err != nil || string(greeting) != want {
		t.Fatalf("the worker said %q, %v; want %q\n%s", greeting, err, want, channel.Stderr())
	}
	if _, err := io.WriteString(channel, "hello\n"); err != nil {
		t.Fatal(err)
	}
	if echo, err := io.ReadAll(channel); string(echo) != "hello\n" {
		t.Errorf("the worker echoed %q, %v", echo, err)
	}
}

func TestShipsAnyBytes(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	for range 8 {
		tail := make([]byte, source.Uint64()%(1<<(source.Uint64()%21)))
		_, _ = source.Read(tail)
		scratch, p := t.TempDir(), scriptProgram(t, filepath.Join(t.TempDir(), "program"), string(tail))
		converse(t, p, startShell(t, scratch, "/usr/bin:/bin"), scratch+"/kozo")
		if got, err := os.ReadFile(scratch + "/kozo"); err != nil || int64(len(got)) != p.size || !bytes.HasSuffix(got, tail) {
			t.Errorf("%d bytes of %d arrived, or others: %v", len(got), p.size, err)
		}
	}
}

func TestRunsTheImagesProgramOnlyIfItIsTheSame(t *testing.T) {
	if _, err := exec.LookPath("sha256sum"); err != nil {
		t.Skip("needs sha256sum")
	}
	bin, scratch := t.TempDir(), t.TempDir()
	path := bin + ":" + os.Getenv("PATH")
	converse(t, scriptProgram(t, bin+"/kozo", "one"), startShell(t, scratch, path), bin+"/kozo")
	converse(t, scriptProgram(t, bin+"/newer", "two"), startShell(t, scratch, path), scratch+"/kozo")
}

func TestImageWithoutHead(t *testing.T) {
	channel := startShell(t, t.TempDir(), t.TempDir())
	err := scriptProgram(t, filepath.Join(t.TempDir(), "program"), "").ship(channel)
	channel.Close()
	if err == nil || channel.Stderr() != "the image has no head" {
		t.Errorf("got %v and %q", err, channel.Stderr())
	}
	if err := notEntered(&pod{}, channel.Stderr()+" command terminated with exit code 127"); !errors.Is(err, launch.ErrUnfit) {
		t.Errorf("%v would be tried again", err)
	}
}
