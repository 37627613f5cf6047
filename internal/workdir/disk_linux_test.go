//go:build linux && !portable

package workdir

import (
	"os"
	"strings"
	"testing"
)

func TestTmpfsDoesNotSuitScratch(t *testing.T) {
	if mounts, _ := os.ReadFile("/proc/mounts"); !strings.Contains(string(mounts), " /dev/shm tmpfs ") {
		t.Skip("/dev/shm is not a tmpfs")
	}
	if suitsScratch("/dev/shm") {
		t.Error("a tmpfs was taken for a disk")
	}
}
