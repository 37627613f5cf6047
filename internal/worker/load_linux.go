//go:build linux && !portable

package worker

import (
	"fmt"
	"os"
)

func readUsage() (usage, bool) {
	stat, err := os.Open("/proc/stat")
	if err != nil {
		return usage{}, false
	}
	defer stat.Close()
	var user, nice, system, idle, waiting, irq, softIRQ, stolen int64
	if _, err := fmt.Fscanf(stat, "cpu %d %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &waiting, &irq, &softIRQ, &stolen); err != nil {
		return usage{}, false
	}
	in, _ := readNumber("/proc/vmstat", "pswpin ")
	out, _ := readNumber("/proc/vmstat", "pswpout ")
	busy := user + nice + system + irq + softIRQ + stolen
	return usage{busy: busy, waiting: waiting, total: busy + idle + waiting, swapped: (in + out) * int64(os.Getpagesize())}, true
}
