//go:build !linux || portable

package worker

func freeMemory() int64 { return assumedMemory }

func readUsage() (usage, bool) { return usage{}, false }
