package main

import (
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"runtime/trace"
)

// profiled runs a command, under Go's CPU profiler and its execution tracer if variables name files for them.
func profiled(command func() int) int {
	for _, recorder := range []struct {
		variable string
		start    func(io.Writer) error
		stop     func()
	}{{"KOZO_CPU_PROFILE", pprof.StartCPUProfile, pprof.StopCPUProfile}, {"KOZO_TRACE", trace.Start, trace.Stop}} {
		name := os.Getenv(recorder.variable)
		if name == "" {
			continue
		}
		file, err := os.Create(name)
		if err == nil {
			defer file.Close()
			err = recorder.start(file)
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "kozo: %s: %v\n", recorder.variable, err)
			return 1
		}
		defer recorder.stop()
	}
	return command()
}
