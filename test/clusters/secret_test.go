package clusters

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/peer"
	"kozo/test/kozotest"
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
			if kozotest.HoldsSecret(text, key) {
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
