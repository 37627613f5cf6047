package hadoopcli

import (
	"context"
	"os"

	"kozo/internal/fsshell"
)

func fileShell(args []string) int {
	dir, err := os.Getwd()
	if err != nil {
		printError("fs", err)
		return 1
	}
	return fsshell.Run(context.Background(), fsshell.Options{
		Dir: dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Log: func(level, message string) { logLine(level, "fs.FsShell", message) },
	}, args)
}
