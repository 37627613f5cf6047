//go:build linux && !portable

package explain

import (
	"os"
	"strconv"
	"testing"
)

func TestActivityOfWaitingScripts(t *testing.T) {
	for script, want := range map[string]string{
		"cat | sleep 60": "sleeping, in its child sleep (pid ",
		"exec cat":       "waiting for input",
		"yes | cat":      "blocked on output, in its child cat",
		"kill -STOP $$":  "stopped by a signal",
	} {
		t.Run(script, func(t *testing.T) {
			cmd, _ := start(t, script)
			if _, err := os.ReadFile("/proc/" + strconv.Itoa(cmd.Process.Pid) + "/syscall"); err != nil {
				t.Skip(err)
			}
			eventually(t, want, func() string { return Activity(cmd.Process.Pid) })
		})
	}
}

func TestHolders(t *testing.T) {
	_, stdout := start(t, "tail -f /dev/null >/dev/null & sleep 60 &")
	eventually(t, "sleep (pid ", func() string { return Holders(stdout) })
}
