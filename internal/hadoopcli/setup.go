package hadoopcli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store"
)

// Scripts returns the names of Hadoop's scripts that start and stop its daemons.
func Scripts() []string {
	return []string{
		"start-all.sh", "start-dfs.sh", "start-yarn.sh", "start-mapred.sh",
		"stop-all.sh", "stop-dfs.sh", "stop-yarn.sh", "stop-mapred.sh",
		"hadoop-daemon.sh", "yarn-daemon.sh", "mr-jobhistory-daemon.sh",
	}
}

// loadSettings reads the site files and the generic options at the start of args.
func loadSettings(args []string) (c *conf.Conf, rest []string, err error) {
	if c, err = conf.LoadSite(os.Getenv); err != nil {
		return nil, nil, err
	}
	rest, warnings, err := conf.ParseGeneric(c, args, ".")
	for _, warning := range warnings {
		logLine("WARN", "util.GenericOptionsParser", warning)
	}
	return c, rest, err
}

// cluster returns fs.defaultFS, unless that is unset or the local disk.
func cluster(c *conf.Conf) string {
	name := strings.TrimSpace(c.Get("fs.defaultFS"))
	if name == "" {
		return ""
	}
	name = conf.FileSystemURI(name)
	if scheme, _, _ := store.SplitURI(name); scheme == "file" {
		return ""
	}
	return name
}

// skipSetUp answers a line that prepares a cluster. It does nothing, and succeeds only if there is no cluster for
// which that would be a lie.
func skipSetUp(command string, args []string) int {
	c, _, err := loadSettings(args)
	if err == nil && cluster(c) != "" {
		err = problem.New(problem.Failure, "kozo does not administer a cluster, and fs.defaultFS is %s", conf.MaskText(cluster(c))).
			WithFix("Use that cluster's own commands, or leave fs.defaultFS unset to use kozo's embedded store")
	}
	if err != nil {
		printError(command, err)
		return 1
	}
	fmt.Fprintf(os.Stderr, "%s: kozo's embedded store needs no set-up, so nothing was done and nothing was deleted\n", command)
	return 0
}

func namenode(args []string) int { return skipSetUp("namenode", args) }

func dfsadmin(args []string) int {
	if !slices.Contains(args, "-safemode") {
		printError("dfsadmin", problem.New(problem.Usage, "kozo does not administer a cluster, and knows only -safemode"))
		return statusRefused
	}
	status := skipSetUp("dfsadmin -safemode", args)
	if status == 0 {
		fmt.Println("Safe mode is OFF")
	}
	return status
}
