package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"kozo/internal/home"
	"kozo/internal/id"
	"kozo/internal/problem"
)

// The processes that share a data directory and a machine share a port, and take turns to listen on it.
//
//	pages.key          the secret; also locked for the moment in which the port is read or changed
//	pages.<host>.port  the port, as two bytes; locked by the process that listens on it
//
// So a process learns from the lock, and never from the network, that the port is its user's. The others wait for
// the lock, which costs nothing, and one of them listens next.

const (
	loopback     = "127.0.0.1"
	defaultPort  = 50030
	keyFile      = "pages.key"
	portVariable = "KOZO_UI_PORT"
)

// errOff says that the user wants no pages served.
var errOff = errors.New(portVariable + " is off")

// secret is what jobs' tokens are made from. It never leaves the data directory.
type secret [32]byte

// token opens one job.
func (s secret) token(job id.Job) string {
	return base32.StdEncoding.EncodeToString(sign(s[:], string(job))[:20])
}

// sharedPort is one process's part in the port.
type sharedPort struct {
	key    secret
	number int
	// choices are the ports to try: the one that is asked for, then one that is always the same for this secret.
	choices []int
	keyPath string
	lock    *os.File
	// listener is nil while another process has its turn.
	listener net.Listener
}

func wantedPort() (int, error) {
	setting := os.Getenv(portVariable)
	port, err := strconv.ParseUint(setting, 10, 16)
	switch {
	case setting == "":
		return defaultPort, nil
	case setting == "off":
		return 0, errOff
	case err != nil:
		return 0, problem.New(problem.Usage, "%s is %q", portVariable, setting).WithFix("set it to a port number, or to off")
	}
	return int(port), nil
}

// joinPort listens on the shared port, or learns which it is from the process that does.
func joinPort(wanted int) (*sharedPort, error) {
	dir, err := home.Dir()
	if err != nil {
		return nil, err
	}
	p := &sharedPort{keyPath: filepath.Join(dir, keyFile)}
	gate, err := openLocked(p.keyPath)
	if err != nil {
		return nil, err
	}
	defer unlock(gate)
	if _, err := gate.ReadAt(p.key[:], 0); err != nil {
		_, _ = rand.Read(p.key[:]) // It cannot fail.
		if _, err := gate.WriteAt(p.key[:], 0); err != nil {
			return nil, err
		}
	}
	p.choices = []int{wanted, 20000 + int(binary.BigEndian.Uint16(sign(p.key[:], "port")))%10000}
	if p.lock, err = os.OpenFile(portPath(dir), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	if err = flock(p.lock, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		err = p.listenAnew()
	} else if errors.Is(err, syscall.EWOULDBLOCK) {
		err = p.readNumber()
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func portPath(dir string) string {
	host, _ := os.Hostname() // The data directory may be on a file server. Without a name, all count as one machine.
	return filepath.Join(dir, "pages."+host+".port")
}

// lastPort reads the secret and the port that was last listened on, and takes no part in it.
func lastPort() (*sharedPort, error) {
	dir, err := home.Dir()
	if err != nil {
		return nil, err
	}
	p := &sharedPort{}
	key, err := os.ReadFile(filepath.Join(dir, keyFile))
	if copy(p.key[:], key) < len(p.key) {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	if p.lock, err = os.Open(portPath(dir)); err != nil {
		return nil, err
	}
	defer p.lock.Close()
	return p, p.readNumber()
}

func (p *sharedPort) jobAddress(job id.Job) string {
	return address(p.number, "/jobdetails.jsp?jobid="+string(job), p.key.token(job))
}

func (p *sharedPort) readNumber() error {
	var number [2]byte
	_, err := p.lock.ReadAt(number[:], 0)
	p.number = int(binary.BigEndian.Uint16(number[:]))
	return err
}

// listenAnew chooses the port. The caller holds both locks.
func (p *sharedPort) listenAnew() (err error) {
	for _, port := range append(p.choices, 0) {
		if p.listener, err = listen(port); err == nil {
			if p.readNumber() != nil || p.number != portOf(p.listener) { // Reading costs a tiny job less than writing.
				p.number = portOf(p.listener)
				_, err = p.lock.WriteAt(binary.BigEndian.AppendUint16(nil, uint16(p.number)), 0)
			}
			break
		}
	}
	return err
}

// awaitTurn returns when this process has the lock. It cannot be interrupted.
func (p *sharedPort) awaitTurn() error { return flock(p.lock, syscall.LOCK_EX) }

// takeOver listens where the last holder of the lock did, or elsewhere if a stranger was quicker.
func (p *sharedPort) takeOver() error {
	gate, err := openLocked(p.keyPath)
	if err != nil {
		return err
	}
	defer unlock(gate)
	if err := p.readNumber(); err != nil {
		return err
	}
	for range 20 { // A process that was killed may lose its lock just before its socket.
		if p.listener, err = listen(p.number); err == nil {
			return nil
		}
		time.Sleep(5 * time.Millisecond)
	}
	return p.listenAnew()
}

// close frees the port before the lock, for the next in turn.
func (p *sharedPort) close() {
	if p.listener != nil {
		p.listener.Close()
	}
	unlock(p.lock)
}

func listen(port int) (net.Listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // It is slower to set up, and of no use on loopback.
	return config.Listen(context.Background(), "tcp4", loopback+":"+strconv.Itoa(port))
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func address(port int, path, token string) string {
	return fmt.Sprintf("http://%s:%d%s#token=%s", loopback, port, path, token)
}

func openLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := flock(file, syscall.LOCK_EX); err != nil {
		file.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return file, nil
}

// unlock does not leave it to Close, since a child that is just starting shares the lock.
func unlock(file *os.File) {
	_ = flock(file, syscall.LOCK_UN) // Then Close does it.
	file.Close()
}

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}
