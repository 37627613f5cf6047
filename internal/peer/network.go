package peer

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"kozo/internal/problem"
)

// Variables for a machine whose interfaces do not tell how others reach it.
const (
	// bindVariable is the one IP address, with a port or without, to listen on and to dial from.
	bindVariable = "KOZO_BIND"
	// advertiseVariable is the host and port that others are to dial.
	advertiseVariable = "KOZO_ADVERTISE"
)

// stagger is the head start that each of a machine's addresses has over the next.
const stagger = 300 * time.Millisecond

func bound() (host string, port int) {
	value := os.Getenv(bindVariable)
	if host, digits, err := net.SplitHostPort(value); err == nil {
		port, _ = strconv.Atoi(digits)
		return host, port
	}
	return value, 0
}

// Listen listens on the first free port of a range, or on any if the range is zero. It returns the addresses by which
// others may reach the listener, the likeliest first.
func Listen(ports [2]int) (listener net.Listener, addresses []string, err error) {
	host, port := bound()
	if port > 0 {
		ports = [2]int{port, port}
	}
	for port = ports[0]; port <= ports[1]; port++ {
		if listener, err = net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			break
		}
	}
	if err != nil {
		return nil, nil, problem.New(problem.Launch, "%w", err).WithFix("allow more ports with -D kozo.worker.ports=FIRST-LAST")
	}
	if host != "" || os.Getenv(advertiseVariable) != "" {
		return listener, []string{cmp.Or(os.Getenv(advertiseVariable), listener.Addr().String())}, nil
	}
	for _, ip := range Addresses() {
		addresses = append(addresses, net.JoinHostPort(ip, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)))
	}
	return listener, addresses, nil
}

// Addresses lists this machine's IP addresses: those of its name, then its interfaces' others, and loopback last.
func Addresses() []string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	host, _ := os.Hostname()
	named, _ := net.DefaultResolver.LookupHost(ctx, host) // without a name, the interfaces keep their order
	own, _ := net.InterfaceAddrs()
	var first, rest []string
	for _, address := range own {
		if prefix, ok := address.(*net.IPNet); ok && prefix.IP.IsGlobalUnicast() {
			if ip := prefix.IP.String(); slices.Contains(named, ip) {
				first = append(first, ip)
			} else {
				rest = append(rest, ip)
			}
		}
	}
	return slices.Concat(first, rest, []string{"127.0.0.1"})
}

// Named returns a server's configuration that accepts only clients which dial it by name. One address may lead to
// different machines, as a container bridge's does, and those may be of the same job.
func Named(config *tls.Config, name string) *tls.Config {
	config = config.Clone()
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if hello.ServerName != name {
			return nil, fmt.Errorf("this is %s, not %s", name, hello.ServerName)
		}
		return nil, nil
	}
	return config
}

// Dial connects to the server with a name, at the first of its addresses where it answers. The error is the likeliest
// address's.
func Dial(ctx context.Context, config *tls.Config, name string, addresses []string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	host, _ := bound()
	dialer := tls.Dialer{Config: config.Clone(), NetDialer: &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(host)}}}
	dialer.Config.ServerName = name
	won, lost := make(chan net.Conn), make(chan struct{}, len(addresses))
	errs := make([]error, len(addresses))
	for started, failed := 0, 0; failed < len(addresses); {
		var next <-chan time.Time
		if i := started; i < len(addresses) {
			go func() {
				conn, err := dialer.DialContext(ctx, "tcp", addresses[i])
				if errs[i] = err; err != nil {
					lost <- struct{}{}
					return
				}
				select {
				case won <- conn:
				case <-ctx.Done():
					conn.Close()
					errs[i] = ctx.Err()
					lost <- struct{}{}
				}
			}()
			started, next = started+1, time.After(stagger)
		}
		select {
		case conn := <-won:
			return conn, nil
		case <-lost:
			failed++
		case <-next:
		}
	}
	return nil, cmp.Or(cmp.Or(errs...), errors.New("it has no address"))
}
