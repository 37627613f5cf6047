// Command kozo runs Hadoop Streaming jobs. Called by one of Hadoop's names, it behaves as that command.
package main

import (
	"os"
	"path/filepath"

	"kozo/internal/cli"
	"kozo/internal/hadoopcli"
)

func main() { os.Exit(profiled(run)) }

func run() int {
	if name := filepath.Base(os.Args[0]); hadoopcli.AnswersTo(name) {
		return hadoopcli.Main(name, os.Args[1:])
	}
	return cli.Main(os.Args[1:])
}
