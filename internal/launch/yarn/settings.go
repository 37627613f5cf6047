package yarn

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/launch"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
)

const (
	propFS    = "fs.defaultFS"
	propQueue = "mapreduce.job.queuename"

	mapper = "/usr/bin/env -i /bin/bash " + startFile
	// quickStart suits a JVM that loads Hadoop and then only waits. One processor gets it the serial collector
	// without clashing with a collector that the site has chosen.
	quickStart = "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:ActiveProcessorCount=1 -XX:-UsePerfData " +
		"-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:CompressedClassSpaceSize=128m"
	// leastMB leaves a worker room beside the JVM in its container.
	leastMB = 512
	// taskMB is what Hadoop gives a task by default.
	taskMB = 1024
	// reservedMB is the address space that the JVM and Go's runtime reserve, with a little for a script.
	reservedMB = 3072
)

// clusterPrefixes begin the names of the properties that say where the cluster is and how a job gets in. All other
// properties of the user's job are about its tasks, and are kept from the job that carries the workers.
var clusterPrefixes = []string{
	propFS, "fs.viewfs.", "dfs.nameservices", "dfs.ha.", "dfs.namenode.", "dfs.client.", "dfs.data.transfer.",
	"hadoop.security.", "hadoop.rpc.", "ipc.", "yarn.", "mapreduce.jobhistory.", "mapreduce.application.", "mapreduce.admin.",
	propQueue, "mapreduce.job.priority", "mapreduce.job.tags", "mapreduce.job.acl-", "mapreduce.job.reservation.id",
	"mapreduce.job.node-label-expression", "mapreduce.job.am.node-label-expression", "mapreduce.map.node-label-expression",
}

// settings describe the streaming job that carries the workers.
type settings struct {
	request *launch.Request
	// site is what the client reads for itself. job is the user's, with the queue and the engine's options.
	site, job   *conf.Conf
	containerMB int64
}

func newSettings(request *launch.Request) (*settings, error) {
	site, err := conf.LoadSite(os.Getenv)
	if err != nil {
		return nil, err
	}
	c := request.Conf.Clone()
	request.Queue = cmp.Or(request.Queue, c.Get(propQueue))
	if request.Queue != "" {
		c.Set(propQueue, request.Queue)
	}
	if rest, _, err := conf.ParseGeneric(c, request.Options, "."); err != nil {
		return nil, fmt.Errorf("--engine-option: %w", err)
	} else if len(rest) > 0 {
		return nil, problem.New(problem.Usage, "--engine-option %s is not one of Hadoop's generic options", show.Command(rest[0])).
			WithFix("Write it as --engine-option -Dname=value.")
	}
	// A job whose bare paths are on a mount or in a bucket still has its workers' files staged on the cluster.
	if scheme, _, _ := store.SplitURI(conf.FileSystemURI(c.Get(propFS))); scheme != "hdfs" && scheme != "viewfs" {
		c.Set(propFS, site.Get(propFS))
	}
	if !namesCluster(c) {
		return nil, problem.New(problem.Launch, "the site files in %s name no YARN cluster", conf.SiteDir(os.Getenv)).
			WithFix("Set HADOOP_CONF_DIR to the folder that has the cluster's yarn-site.xml.")
	}
	s := &settings{request: request, site: site, job: c}
	return s, s.size()
}

// size completes the request: by default a worker gets what the job's tasks would.
func (s *settings) size() error {
	cpus, cpusErr := largest(s.job, "cpu.vcores", 1)
	mb, mbErr := largest(s.job, "memory.mb", taskMB)
	ratio, ratioErr := s.job.Float("yarn.nodemanager.vmem-pmem-ratio", 2.1)
	s.request.CPUs = cmp.Or(s.request.CPUs, cpus)
	if s.request.Memory == 0 {
		all := int64(mb) * int64(max(s.request.CPUs/cpus, 1))
		s.request.Memory = all << 20
		// Unless a site turns that off, YARN may kill a container for the addresses that it has merely reserved.
		if s.job.Bool("yarn.nodemanager.vmem-check-enabled", true) && ratio >= 1 {
			s.containerMB = int64(float64(reservedMB+all) / ratio)
		}
	}
	s.containerMB = max(s.containerMB, (s.request.Memory+1<<20-1)>>20, leastMB)
	return errors.Join(cpusErr, mbErr, ratioErr)
}

func namesCluster(c *conf.Conf) bool {
	return job.AsksForYARN(c) || slices.ContainsFunc([]string{"hostname", "address", "ha.rm-ids"}, func(name string) bool {
		value := c.Get("yarn.resourcemanager." + name)
		return value != "" && !strings.EqualFold(value, "local")
	})
}

// largest returns the most of a resource that a map or a reduce asks for.
func largest(c *conf.Conf, resource string, least int) (int, error) {
	maps, mapErr := c.Int("mapreduce.map."+resource, least)
	reduces, reduceErr := c.Int("mapreduce.reduce."+resource, least)
	return max(maps, reduces, least), errors.Join(mapErr, reduceErr)
}

// clusterFile is a configuration file with what the user has changed about the way to the cluster.
func (s *settings) clusterFile() ([]byte, error) {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var file struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	file.Properties = []property{{"mapreduce.framework.name", "yarn"}}
	for name, value := range s.job.All() {
		begins := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if value != s.site.Get(name) && slices.ContainsFunc(clusterPrefixes, begins) {
			file.Properties = append(file.Properties, property{name, value})
		}
	}
	return xml.Marshal(file)
}

// arguments follow `hadoop jar STREAMING_JAR`. dir has the files that submit writes.
func (s *settings) arguments(dir string, jobID id.Job) []string {
	uri := func(name string) string {
		return "file:" + strings.ReplaceAll(url.PathEscape(path.Join(dir, name)), "%2F", "/")
	}
	args := []string{"-conf", path.Join(dir, clusterFile)}
	for _, property := range []string{
		job.CarrierProperty + "=true",
		"mapreduce.job.name=kozo workers for " + string(jobID),
		"stream.tmpdir=" + dir,
		// This is where -files leaves its list, after undoing the escapes that the next step needs.
		conf.Files + "=" + uri(binaryFile) + "," + uri(ticketFile) + "," + uri(startFile),

		"mapreduce.map.memory.mb=" + strconv.FormatInt(s.containerMB, 10),
		"mapreduce.map.cpu.vcores=" + strconv.Itoa(s.request.CPUs),
		"mapreduce.map.java.opts=" + javaOptions(s.site.String("mapreduce.map.java.opts", s.site.Get("mapred.child.java.opts")), 96),
		"yarn.app.mapreduce.am.resource.mb=1024",
		"yarn.app.mapreduce.am.command-opts=" + javaOptions(s.site.Get("yarn.app.mapreduce.am.command-opts"), 512),
		"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200",

		// Each seat has one worker, for as long as it likes. It is filled again four times, and may then stay empty.
		"mapreduce.map.speculative=false",
		"mapreduce.job.ubertask.enable=false",
		"mapreduce.job.running.map.limit=0",
		"mapreduce.task.timeout=0",
		"stream.non.zero.exit.is.failure=true",
		"mapreduce.map.maxattempts=5",
		"mapreduce.map.failures.maxpercent=100",
		"mapreduce.client.output.filter=FAILED",

		// The ticket must not be shared or kept.
		"mapreduce.job.sharedcache.mode=disabled",
		"mapreduce.task.files.preserve.failedtasks=false",
		"mapreduce.task.profile=false",
	} {
		args = append(args, "-D", property)
	}
	args = append(args, s.request.Options...)
	// An empty input makes one map, and every node has this one.
	for range s.request.Workers {
		args = append(args, "-input", "file:///dev/null")
	}
	// The output folder is made in the application master's container, and goes with it.
	return append(args, "-output", "file:///proc/self/cwd/output", "-outputformat", "org.apache.hadoop.mapred.lib.NullOutputFormat",
		"-numReduceTasks", "0", "-mapper", mapper)
}

// javaOptions keeps those of a site's options that Hadoop may need in order to start, and replaces its tuning.
func javaOptions(site string, heapMB int) string {
	needed := slices.DeleteFunc(strings.Fields(site), func(word string) bool { return strings.HasPrefix(word, "-X") })
	return strings.Join(append(needed, quickStart, "-Xmx"+strconv.Itoa(heapMB)+"m"), " ")
}

// stagingFolder is where the client puts a folder of files for each job of this user.
func stagingFolder(ctx context.Context, c *conf.Conf) string {
	user := resolve.UserName()
	resolver := resolve.Hadoop(c, "/")
	defer resolver.Close()
	if home, err := resolver.Resolve(ctx, "."); err == nil && !home.IsLocal() {
		user = home.Name() // with Kerberos, the ticket's
	}
	return c.String("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging") + "/" + user + "/.staging"
}
