package hadoopcli

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"kozo/internal/problem"
)

// statusRefused is what Java's exit(-1) comes to.
const statusRefused = 255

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
	return runJob(args[1:], isHadoop1Jar(args[0]))
}

// isStreamingJar goes by the name alone, which may be a pattern that the shell found no file for.
func isStreamingJar(file string) bool {
	name := strings.Trim(strings.ToLower(path.Base(file)), "*")
	return strings.HasPrefix(name, "streaming") || strings.Contains(name, "hadoop") && strings.Contains(name, "stream")
}

// isHadoop1Jar reports whether the caller was written for Hadoop 0.20 or 1.x, which left a history in the output.
func isHadoop1Jar(file string) bool {
	return regexp.MustCompile(`-(0\.20|1\.\d)`).MatchString(path.Base(file))
}
