package chaos

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kozo/internal/peer"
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
		`tee "$tap.in" | `+show.Command(filepath.Join(kozotest.BinDir(t), "kozo"))+` "$@" | tee "$tap.out"`)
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
	if holdsSecret(slices.Concat(listed, kept, []byte(r.said())), string(key[1])) {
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

func contents(t *testing.T, dir string) (all []byte) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		all = append(append(all, content...), '\n')
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// holdsSecret reports whether text spells the secret of a public key: in hexadecimal, in base 64 or as a list of bytes.
func holdsSecret(text []byte, key string) bool {
	var candidates [][]byte
	for _, word := range regexp.MustCompile(`[A-Za-z0-9+/_-]{43,}`).FindAllString(string(text), -1) {
		for at := range len(word) - 42 {
			inHex, _ := hex.DecodeString(word[at:])
			inBase64, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(word[at : at+43]))
			candidates = append(candidates, inHex, inBase64)
		}
	}
	for _, list := range regexp.MustCompile(`(\d{1,3}[, ]+){31,}\d{1,3}`).FindAllString(string(text), -1) {
		var listed []byte
		for _, digits := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
			number, _ := strconv.Atoi(digits)
			listed = append(listed, byte(number))
		}
		candidates = append(candidates, listed)
	}
	return slices.ContainsFunc(candidates, func(c []byte) bool { return len(c) >= len(peer.Secret{}) && peer.Secret(c).Key() == key })
}

func TestSecretWouldBeFound(t *testing.T) {
	s := peer.NewSecret()
	for _, spelt := range []string{hex.EncodeToString(s[:]), base64.URLEncoding.EncodeToString(s[:]), fmt.Sprint(s)} {
		if !holdsSecret([]byte("NAME=a"+spelt+"\n"), s.Key()) {
			t.Errorf("%s is missed", spelt)
		}
	}
}
