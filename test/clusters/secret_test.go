package clusters

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kozo/internal/peer"
)

func TestSecretsStayHidden(t *testing.T) {
	onEachLong(t, func(t *testing.T, r *rig) {
		password := "password-" + filepath.Base(r.data)
		r.Write("site.xml", "<configuration><property><name>fs.s3a.secret.key</name><value>"+password+"</value></property></configuration>")
		job := r.submit(firstMaps, "-conf", "site.xml")
		holds := job.held(workers)

		places, all := map[string]string{}, processes(t)
		for _, p := range all {
			places["an argument list"] += p.args + "\n"
		}
		for _, h := range holds {
			places["a script's environment"] += r.MustRun("cat", fmt.Sprintf("/proc/%d/environ", h.sleeper)).Stdout
		}
		key := keyOf(t, holds[0].worker, all[holds[0].worker].args)
		release(holds)
		job.succeeds()
		places["kozo's stderr"] = job.stderr()
		addFiles(t, places, r.Home, "*")
		addFiles(t, places, r.cluster.Dir, "*.log", "stderr", "stdout", "syslog")

		if !strings.Contains(places["a script's environment"], "mapreduce_task_id=") {
			t.Error("the scripts' environment was not read")
		}
		for place, text := range places {
			if strings.Contains(text, password) {
				t.Errorf("the store's password is in %s", place)
			}
			if holdsSecret(text, key) {
				t.Errorf("the job's secret is in %s", place)
			}
		}
	})
}

// keyOf returns the public half of the secret of a worker's job.
func keyOf(t *testing.T, pid int, args string) string {
	if _, key, ok := strings.Cut(args, " --key "); ok {
		return key
	}
	_, path, _ := strings.Cut(args, " --ticket ")
	from := map[bool]string{true: "root", false: "cwd"}[filepath.IsAbs(path)]
	var ticket struct{ Secret peer.Secret }
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s/%s", pid, from, path))
	if err == nil {
		err = json.Unmarshal(text, &ticket)
	}
	if err != nil {
		t.Fatalf("read the ticket of %q: %v", args, err)
	}
	return ticket.Secret.Key()
}

// addFiles reads the files below a folder whose names match a pattern. On a live cluster, some vanish meanwhile.
func addFiles(t *testing.T, places map[string]string, folder string, patterns ...string) {
	before := len(places)
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		for _, pattern := range patterns {
			if matches, _ := filepath.Match(pattern, filepath.Base(path)); err == nil && matches && entry.Type().IsRegular() {
				text, _ := os.ReadFile(path)
				places[path] = string(text)
			}
		}
		return nil
	})
	if len(places) == before {
		t.Errorf("no logs in %s", folder)
	}
}

// holdsSecret tries as the job's secret all in a text that spells 32 bytes: in hexadecimal, in base 64, or as a list.
// No process but the job's knows the secret, so it is known by its public half.
func holdsSecret(text, key string) bool {
	list := func(numbers string) (bytes []byte, err error) {
		err = json.Unmarshal([]byte("["+strings.ReplaceAll(numbers, " ", ",")+"]"), &bytes)
		return bytes, err
	}
	for pattern, decode := range map[string]func(string) ([]byte, error){
		`[[:xdigit:]]{64,}`:        hex.DecodeString,
		`[[:alnum:]+/]{43,}`:       base64.RawStdEncoding.DecodeString,
		`[\w-]{43,}`:               base64.RawURLEncoding.DecodeString,
		`\d{1,3}([, ]\d{1,3}){31}`: list,
	} {
		tried := map[string]bool{}
		for _, word := range regexp.MustCompile(pattern).FindAllString(text, -1) {
			if bytes, _ := decode(word); !tried[word] && len(bytes) >= len(peer.Secret{}) && peer.Secret(bytes).Key() == key {
				return true
			}
			tried[word] = true
		}
	}
	return false
}

func TestTheSearchFindsAPlantedSecret(t *testing.T) {
	secret := peer.NewSecret()
	asJSON, _ := json.Marshal(secret)
	for _, spelling := range []string{
		hex.EncodeToString(secret[:]), base64.StdEncoding.EncodeToString(secret[:]), base64.URLEncoding.EncodeToString(secret[:]),
		string(asJSON), fmt.Sprint([32]byte(secret)),
	} {
		if text := "secret=" + spelling + "\n"; !holdsSecret(text, secret.Key()) || holdsSecret(text, peer.NewSecret().Key()) {
			t.Errorf("wrong about %s", text)
		}
	}
}
