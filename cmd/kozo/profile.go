package main

import (
	"fmt"
	"os"
	"runtime/pprof"
)

// profiled runs a command, under Go's CPU profiler if KOZO_CPU_PROFILE names a file for the profile.
func profiled(command func() int) int {
	name := os.Getenv("KOZO_CPU_PROFILE")
	if name == "" {
		return command()
	}
	file, err := os.Create(name)
	if err == nil {
		defer file.Close()
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "kozo: KOZO_CPU_PROFILE:", err)
		return 1
	}
	defer pprof.StopCPUProfile()
	return command()
}
