package k8s

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"kozo/internal/problem"
)

// kubectl is the client, with the options that every call gets.
type kubectl struct {
	command []string
	log     io.Writer
}

func findKubectl(ctx context.Context, namespace string, options []string) (*kubectl, error) {
	path, err := exec.LookPath("kubectl")
	if err != nil {
		return nil, problem.New(problem.Launch, "a run on Kubernetes needs kubectl: %w", err).
			WithFix("Install kubectl, and check that `kubectl get pods` works.")
	}
	k := &kubectl{command: append([]string{path}, options...), log: io.Discard}
	// The user may switch to another cluster while the job runs. Inside a pod there is no context to hold on to, and
	// one among the options comes later and so wins.
	if current, err := k.run(ctx, nil, "config", "current-context"); err == nil {
		k.command = slices.Insert(k.command, 1, "--context="+current)
	}
	if namespace != "" {
		k.command = append(k.command, "--namespace="+namespace)
	}
	return k, nil
}

func (k *kubectl) words(args ...string) []string { return slices.Concat(k.command, args) }

// call prepares a call in a process group of its own, which a Ctrl-C does not reach.
func (k *kubectl) call(ctx context.Context, args ...string) *exec.Cmd {
	words := k.words(args...)
	call := exec.CommandContext(ctx, words[0], words[1:]...)
	call.SysProcAttr, call.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	return call
}

// run sends the manifest, if there is one, and returns what kubectl printed, even if it failed.
func (k *kubectl) run(ctx context.Context, manifest object, args ...string) (string, error) {
	call := k.call(ctx, args...)
	if manifest != nil {
		text, err := json.Marshal(manifest)
		if err != nil {
			return "", err
		}
		call.Stdin = bytes.NewReader(text)
	}
	var stderr strings.Builder
	call.Stderr = &stderr
	stdout, err := call.Output()
	return strings.TrimSpace(string(stdout)), k.outcome(err, stderr.String())
}

// deletion is the arguments that delete an object and what it owns. A user's kuberc may ask for a prompt by default.
func deletion(kind, name string) []string {
	return []string{"delete", kind, name, "--wait=false", "--ignore-not-found", "--interactive=false"}
}

// outcome logs a call's stderr, and words its failure as kubectl did.
func (k *kubectl) outcome(err error, stderr string) error {
	_, _ = io.WriteString(k.log, stderr) // nothing hangs on the log
	if err == nil {
		return nil
	}
	if said := complaint(stderr); said != "" {
		return errors.New(said)
	}
	return err
}

// complaint is kubectl's stderr on one line, without its warnings and its log, whose lines begin like "E0102 15:04".
func complaint(stderr string) string {
	var kept []string
	for line := range strings.Lines(stderr) {
		_, notLog := time.Parse("0102 15:04", line[1:min(len(line), 11)])
		if notLog != nil && !strings.HasPrefix(line, "Warning: ") {
			kept = append(kept, strings.Fields(line)...)
		}
	}
	return strings.Join(kept, " ")
}
