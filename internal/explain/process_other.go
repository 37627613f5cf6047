//go:build !linux || portable

package explain

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// Activity says whether the process group of a script is "computing" or "waiting". It returns "" if it cannot tell.
func Activity(pid int) string {
	table, _ := exec.Command("ps", "-A", "-o", "pgid=", "-o", "stat=").Output()
	activity := ""
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == strconv.Itoa(pid) {
			if fields[1][0] == 'R' {
				return "computing"
			}
			activity = "waiting"
		}
	}
	return activity
}

// Holders describes whoever can still write to a pipe that has not ended. Only Linux tells their names.
func Holders(*os.File) string { return "a process that it started" }
