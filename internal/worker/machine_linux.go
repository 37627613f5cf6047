//go:build linux && !portable

package worker

import (
	"os"
	"path"
	"strconv"
	"strings"
)

// freeMemory is what the machine has available, or what this process's cgroups leave it if that is less.
func freeMemory() int64 {
	free, ok := readNumber("/proc/meminfo", "MemAvailable:")
	if free <<= 10; !ok {
		free = assumedMemory
	}
	groups, _ := os.ReadFile("/proc/self/cgroup") // no cgroups, no limits
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		switch controllers, group, _ := strings.Cut(line, ":"); controllers {
		case "":
			free = min(free, cgroupRoom("/sys/fs/cgroup", group, "memory.max", "memory.current", "inactive_file"))
		case "memory":
			free = min(free, cgroupRoom("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"))
		}
	}
	return free
}

// cgroupRoom is the least room under the limits of a group and its ancestors. Idle page cache counts as room.
func cgroupRoom(root, group, limitFile, usageFile, cacheField string) int64 {
	const unlimited = 1 << 60
	room := int64(unlimited)
	for ; strings.HasPrefix(group, "/"); group = path.Dir(group) {
		if limit, ok := readNumber(path.Join(root, group, limitFile), ""); ok && limit < unlimited {
			usage, _ := readNumber(path.Join(root, group, usageFile), "")
			cache, _ := readNumber(path.Join(root, group, "memory.stat"), cacheField+" ")
			room = min(room, limit-usage+cache)
		}
		if group == "/" {
			break
		}
	}
	return room
}

// readNumber returns the number after label on the first line of a file that starts with label.
func readNumber(file, label string) (int64, bool) {
	text, _ := os.ReadFile(file) // a missing file has no such line
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			digits, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			number, err := strconv.ParseInt(digits, 10, 64)
			return number, err == nil
		}
	}
	return 0, false
}
