package hadoopcli

import (
	"fmt"
	"os"
	"path"
	"strings"

	"kozo/internal/problem"
)

// statusRefused is what Java's exit(-1) comes to.
const statusRefused = 255

// calledJar is the file name of the jar by which streaming was called, if it was. The name tells which version of
// Hadoop the caller was written for.
var calledJar string

func jar(args []string) int {
	if len(args) == 0 {
		fmt.Fprintln(os.Stderr, "Usage: hadoop jar hadoop-streaming.jar OPTIONS")
		return statusRefused
	}
	if !isStreamingJar(args[0]) {
		printError("Not a valid JAR", problem.New(problem.Usage, "%s: kozo does not run Java classes", args[0]).
			WithFix("For a streaming job, name a jar such as hadoop-streaming.jar; the file need not exist"))
		return statusRefused
	}
	calledJar = path.Base(args[0])
	return streaming(args[1:])
}

// isStreamingJar goes by the name alone, which may be a pattern that the shell found no file for.
func isStreamingJar(file string) bool {
	name := strings.Trim(strings.ToLower(path.Base(file)), "*")
	return strings.HasPrefix(name, "streaming") || strings.Contains(name, "hadoop") && strings.Contains(name, "stream")
}
