//go:build !linux || portable

package worker

func freeMemory() int64 { return assumedMemory }
