package yarn

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

const (
	propClient = "kozo.yarn.client"
	propJar    = "kozo.yarn.jar"
)

var (
	homeVariables = []string{"HADOOP_HOME", "HADOOP_MAPRED_HOME", "HADOOP_COMMON_HOME", "HADOOP_PREFIX"}
	// usualHomes are those of Bigtop, EMR and Dataproc, of Cloudera, of Hortonworks, and of Apache's archive.
	usualHomes = []string{
		"/usr/lib/hadoop", "/opt/cloudera/parcels/CDH/lib/hadoop", "/usr/hdp/current/hadoop-client", "/usr/local/hadoop", "/opt/hadoop",
	}
	// jarFolders are where those distributions keep the streaming jar, from a home.
	jarFolders = []string{"share/hadoop/tools/lib", ".", "../hadoop-mapreduce", "../hadoop-mapreduce-client", "lib/hadoop-mapreduce"}
)

// client is the cluster's own hadoop command, and its streaming jar.
type client struct{ program, jar string }

func findClient(c *conf.Conf) (*client, error) {
	var homes []string
	for _, name := range homeVariables {
		if home := os.Getenv(name); home != "" {
			homes = append(homes, home)
		}
	}
	program, err := findProgram(c.Get(propClient), homes)
	if err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(program); err == nil {
		homes = slices.Insert(homes, 0, filepath.Dir(filepath.Dir(target)))
	}
	jar, err := findJar(c.Get(propJar), slices.Concat(homes, usualHomes))
	return &client{program, jar}, err
}

func findProgram(named string, homes []string) (string, error) {
	if named != "" {
		if !isScript(named) {
			return "", problem.New(problem.Launch, "%s is %s, which is not Hadoop's own hadoop script", propClient, named).
				WithFix("Name bin/hadoop in the cluster's installation of Hadoop.")
		}
		return filepath.Abs(named)
	}
	bins := func(homes []string) (folders []string) {
		for _, home := range homes {
			folders = append(folders, filepath.Join(home, "bin"))
		}
		return folders
	}
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	for _, folder := range slices.Concat(bins(homes), path, bins(usualHomes)) {
		if program := filepath.Join(folder, "hadoop"); isScript(program) {
			return filepath.Abs(program)
		}
	}
	return "", problem.New(problem.Launch, "a job on YARN needs the cluster's own hadoop command, and neither HADOOP_HOME nor PATH has one that is not kozo").
		WithFix("Name it with -D %s=/path/to/bin/hadoop. To run on this machine, leave out --on or give -D mapreduce.framework.name=local.", propClient)
}

// isScript tells Hadoop's command, which is a script in every version, from any link to kozo or copy of it.
func isScript(program string) bool {
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2))
	info, err := file.Stat()
	return err == nil && info.Mode()&0o111 != 0 && string(start) == "#!"
}

func findJar(named string, homes []string) (string, error) {
	if named != "" {
		if !isStreamingJar(named) {
			return "", problem.New(problem.Launch, "%s is %s, which is not Hadoop's streaming jar", propJar, named).
				WithFix("Name hadoop-streaming.jar in the cluster's installation of Hadoop.")
		}
		return named, nil
	}
	for _, home := range homes {
		for _, folder := range jarFolders {
			folder = filepath.Join(home, folder)
			entries, _ := os.ReadDir(folder) // most are missing
			for _, entry := range entries {
				if jar := filepath.Join(folder, entry.Name()); strings.HasPrefix(entry.Name(), "hadoop-streaming") && isStreamingJar(jar) {
					return jar, nil
				}
			}
		}
	}
	return "", problem.New(problem.Launch, "a job on YARN needs the cluster's own streaming jar, and %s has none", homes[0]).
		WithFix("Name it with -D %s=/path/to/hadoop-streaming.jar.", propJar)
}

// isStreamingJar tells the jar from the shim's placeholder, and from those with sources or tests.
func isStreamingJar(name string) bool {
	jar, err := zip.OpenReader(name)
	if err != nil {
		return false
	}
	defer jar.Close()
	return slices.ContainsFunc(jar.File, func(f *zip.File) bool { return f.Name == "org/apache/hadoop/streaming/StreamJob.class" })
}

// command returns the words that start the client on the site files that kozo has read.
func (c *client) command() []string {
	words := []string{"env"}
	for _, name := range homeVariables {
		// Hadoop's scripts would look for their other parts in a shim.
		program := filepath.Join(os.Getenv(name), "bin", "hadoop")
		if _, err := os.Stat(program); err == nil && !isScript(program) {
			words = append(words, "-u", name)
		}
	}
	site, _ := filepath.Abs(conf.SiteDir(os.Getenv)) // without it, the client looks for its own
	if info, err := os.Stat(site); err == nil && info.IsDir() {
		words = append(words, "HADOOP_CONF_DIR="+site)
	}
	return append(words, "HADOOP_ROOT_LOGGER=INFO,console", "HADOOP_OPTS="+quickStart+" "+os.Getenv("HADOOP_OPTS"), c.program)
}
