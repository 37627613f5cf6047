package hdfs

import (
	"cmp"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

// settings are the properties that the store reads.
type settings struct {
	client   gohdfs.ClientOptions
	security security
	// replication and blockSize are 0 where the NameNode's own settings apply.
	replication int
	blockSize   int64
	umask       fs.FileMode

	connectTimeout, rpcTimeout, dataTimeout time.Duration
	// retryTime is how long a call that fails for want of a server is tried again.
	retryTime time.Duration
}

func readSettings(authority string, c *conf.Conf) (settings, error) {
	s := settings{client: gohdfs.ClientOptionsFromConf(securitySettings(c))}
	var errs [5]error
	s.client.Addresses, errs[0] = nameNodes(authority, c)
	s.replication, errs[1] = c.Int("dfs.replication", 0)
	s.blockSize, errs[2] = c.Bytes("dfs.blocksize", 0)
	s.umask, errs[3] = parseUmask(strings.TrimSpace(c.String("fs.permissions.umask-mode", "022")))
	s.security, errs[4] = readSecurity(c)
	failure := cmp.Or(errs[:]...)
	duration := func(name string, fallback time.Duration) time.Duration {
		ms, err := c.Int64(name, 0)
		failure = cmp.Or(failure, err)
		if ms <= 0 { // to Hadoop, 0 means for ever
			return fallback
		}
		return time.Duration(ms) * time.Millisecond
	}
	s.connectTimeout = duration("ipc.client.connect.timeout", 20*time.Second)
	s.rpcTimeout = duration("ipc.client.rpc-timeout.ms", time.Minute)
	s.dataTimeout = duration("dfs.client.socket-timeout", time.Minute)
	s.retryTime = duration("kozo.hdfs.retry.ms", time.Minute)
	if s.blockSize%512 != 0 || s.blockSize < 0 {
		return s, problem.New(problem.Failure, "dfs.blocksize is %d, which is no multiple of 512", s.blockSize)
	}
	return s, failure
}

func securitySettings(c *conf.Conf) hadoopconf.HadoopConf {
	values := hadoopconf.HadoopConf{}
	for _, name := range []string{
		"hadoop.security.authentication", "dfs.data.transfer.protection",
		"dfs.encrypt.data.transfer", "dfs.client.use.datanode.hostname",
	} {
		values[name] = strings.Join(c.Strings(name), ",")
	}
	return values
}

// nameNodes returns the addresses behind an authority, which is a nameservice or a host.
func nameNodes(authority string, c *conf.Conf) ([]string, error) {
	if authority == "" {
		return nil, problem.New(problem.Failure, "the HDFS URI names no NameNode").
			WithFix("Write hdfs://HOST:PORT/path, or set fs.defaultFS.")
	}
	var addresses []string
	for _, id := range c.Strings("dfs.ha.namenodes." + authority) {
		property := "dfs.namenode.rpc-address." + authority + "." + id
		address := strings.TrimSpace(c.Get(property))
		if address == "" {
			return nil, problem.New(problem.Failure, "the NameNode %s of %s has no address", id, authority).
				WithFix("Set %s in hdfs-site.xml.", property)
		}
		addresses = append(addresses, withPort(address))
	}
	if addresses == nil {
		addresses = []string{withPort(strings.TrimSpace(c.String("dfs.namenode.rpc-address."+authority, authority)))}
	}
	return addresses, nil
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":8020"
	}
	return address
}

func simpleUser() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", problem.New(problem.Failure, "find the user's name for HDFS: %w", err).WithFix("Set HADOOP_USER_NAME.")
	}
	return current.Username, nil
}

// parseUmask reads the bits to take away in octal, as in 027, or the bits to leave in words, as in u=rwx,g=rx,o=.
func parseUmask(text string) (fs.FileMode, error) {
	if bits, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(bits), nil
	}
	var allowed fs.FileMode
	for clause := range strings.SplitSeq(text, ",") {
		who, what, found := strings.Cut(strings.TrimSpace(clause), "=")
		classes, knownClasses := bitsOf(cmp.Or(who, "a"), map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777})
		rights, knownRights := bitsOf(what, map[rune]fs.FileMode{'r': 0o444, 'w': 0o222, 'x': 0o111})
		if !found || !knownClasses || !knownRights {
			return 0, problem.New(problem.Failure, "fs.permissions.umask-mode is %q", text).
				WithFix("Write it as 022 or as u=rwx,g=rx,o=rx.")
		}
		allowed = allowed&^classes | classes&rights
	}
	return fs.ModePerm &^ allowed, nil
}

func bitsOf(letters string, meanings map[rune]fs.FileMode) (bits fs.FileMode, known bool) {
	for _, letter := range letters {
		if meanings[letter] == 0 {
			return 0, false
		}
		bits |= meanings[letter]
	}
	return bits, true
}
