package chaos

import (
	"bytes"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kozo/internal/show"
	"kozo/test/kozotest"
)

// Clients without the secret are turned away in the tests of the packages cluster, exchange and peer.
func TestJobKeepsItsDataAndItsSecret(t *testing.T) {
	t.Parallel()
	if !hasNetwork {
		t.Skip("only Linux has a loopback address for each node")
	}
	const password = "correct-horse-battery"
	r, taps := newRig(t, plainJob()), t.TempDir()
	r.box.Script("tapped", "tap="+show.Command(taps)+"/$NODE", `echo "$@" >"$tap.arguments"`,
		`tee "$tap.in" | `+show.Command(filepath.Join(kozotest.RaceBinDir(t), "kozo"))+` "$@" | tee "$tap.out"`)
	var overheard, listed []byte
	r.overhear = func(p passage) { overheard = append(overheard, p.bytes...) }
	for node := 1; node <= r.job.Workers; node++ {
		r.orders[node] = "env >&2"
	}
	r.assembled = func() { listed = r.argumentLists() }
	if failure := r.run("-D", "kozo.worker.binary=tapped", "-D", "my.password="+password); failure != nil {
		t.Fatal(failure.Text())
	}

	tapped := contents(t, taps)
	if len(overheard) < 10_000 || len(tapped) < 10_000 {
		t.Fatalf("only %d bytes went between the workers, and %d over their stdio", len(overheard), len(tapped))
	}
	// A record, a shipped script, a property, a script's stderr, and the name of the field that carries the secret.
	for _, plain := range []string{"\tfile", "mapreduce_task_output_dir", password, "CHAOS=", "Secret"} {
		if bytes.Contains(overheard, []byte(plain)) || bytes.Contains(tapped, []byte(plain)) {
			t.Errorf("%q went by in plain text", plain)
		}
	}
	key := regexp.MustCompile(`--key ([0-9a-f]{64})`).FindSubmatch(listed)
	kept := contents(t, r.box.Home)
	if key == nil || !bytes.Contains(kept, []byte("mapreduce_task_attempt_id=")) {
		t.Fatalf("the logs lack the scripts' environments, or the workers' key is not in:\n%s", listed)
	}
	if kozotest.HoldsSecret(string(listed)+string(kept)+r.said(), string(key[1])) {
		t.Error("the job's secret is in an argument list, a log or a script's environment")
	}
}

func (r *rig) argumentLists() []byte {
	var pids []string
	for node := 1; node <= r.job.Workers; node++ {
		for _, pid := range r.find(r.cluster.Node(node).Processes) {
			pids = append(pids, strconv.Itoa(pid))
		}
	}
	listing, err := exec.Command("ps", "-ww", "-o", "args=", "-p", strings.Join(pids, ",")).Output()
	if err != nil {
		r.tb.Error(err)
	}
	return listing
}

func contents(t *testing.T, dir string) []byte {
	return []byte(strings.Join(slices.Collect(maps.Values(kozotest.Tree(t, dir))), "\n"))
}
