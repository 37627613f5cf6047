package hadoopcli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/store"
)

func getconf(args []string) int {
	c, args, err := loadSettings(args)
	var answer string
	if err == nil {
		answer, err = answerGetconf(c, args)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return statusRefused
	}
	fmt.Println(answer)
	return 0
}

func answerGetconf(c *conf.Conf, args []string) (string, error) {
	switch {
	case len(args) == 2 && strings.EqualFold(args[0], "-confKey"):
		return confKey(c, args[1])
	case len(args) == 1 && strings.EqualFold(args[0], "-nnRpcAddresses"):
		return strings.Join(nameNodes(c), "\n"), nil
	case len(args) == 1 && strings.EqualFold(args[0], "-namenodes"):
		hosts := nameNodes(c)
		for i, address := range hosts {
			hosts[i], _, _ = net.SplitHostPort(address)
		}
		return strings.Join(hosts, " "), nil
	}
	return "", errors.New("usage: hdfs getconf -confKey NAME | -namenodes | -nnRpcAddresses")
}

// confKey returns a property, or the default of one of the few that scripts ask about.
func confKey(c *conf.Conf, name string) (string, error) {
	if value, ok := c.Lookup(name); ok {
		return strings.TrimSpace(value), nil
	}
	switch conf.Current(name) {
	case "fs.defaultFS":
		return "hdfs://", nil // scripts append an absolute path
	case "dfs.blocksize":
		return "134217728", nil
	case "fs.trash.interval":
		return "0", nil
	case "dfs.replication":
		if cluster(c) == "" {
			return "1", nil
		}
		return "3", nil
	}
	return "", fmt.Errorf("Configuration %s is missing.", name) //nolint:staticcheck // Hadoop's words
}

// nameNodes returns the host and port of each NameNode that is configured, or the name the embedded store answers to.
func nameNodes(c *conf.Conf) []string {
	const property = "dfs.namenode.rpc-address"
	var addresses []string
	for _, service := range c.Strings("dfs.nameservices") {
		addresses = append(addresses, c.Strings(property+"."+service)...)
		for _, node := range c.Strings("dfs.ha.namenodes." + service) {
			addresses = append(addresses, c.Strings(property+"."+service+"."+node)...)
		}
	}
	if len(addresses) == 0 {
		_, authority, _ := store.SplitURI(cluster(c))
		addresses = []string{cmp.Or(c.Get(property), authority, "localhost")}
	}
	for i, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			addresses[i] += ":8020"
		}
	}
	return addresses
}
