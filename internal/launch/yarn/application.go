package yarn

import (
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"kozo/internal/launch"
)

// The files in an application's private folder on this machine. The two scripts know them by these names.
const (
	binaryFile  = "kozo"
	ticketFile  = "ticket"
	startFile   = "start.sh"
	sweepFile   = "sweep.sh"
	clusterFile = "cluster.xml"
	logFile     = "client.log"
	pidFile     = "client.pid"
)

var (
	//go:embed start.sh
	startScript []byte
	//go:embed sweep.sh
	sweepScript []byte
)

// application is a run of the client. The client and the sweep outlive this process, so that nobody waits for YARN to
// wind down, and so that a submission is never cut off where it would leave files under an unknown name.
type application struct {
	// log reads what the client prints. ended is closed when the client has exited.
	log   *os.File
	ended chan struct{}

	dir     string
	sweeper []string
	dismiss func()
}

// submit starts the client. The caller sweeps unless it fails.
func submit(client *client, settings *settings, staging string, host launch.Host) (*application, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err == nil {
		dir, err = os.MkdirTemp(dir, "kozo-yarn-")
	}
	if err != nil {
		return nil, err
	}
	hadoop := client.command()
	a := &application{dir: dir, ended: make(chan struct{})}
	a.sweeper = slices.Concat([]string{"/bin/sh", a.path(sweepFile), dir, staging}, hadoop)
	if err = a.write(sweepFile, sweepScript); err == nil {
		a.dismiss, err = launch.Guard(a.sweeper...)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err = a.pack(settings, host); err == nil {
		err = a.start(slices.Concat(hadoop, []string{"jar", client.jar}, settings.arguments(dir, host.ID())))
	}
	if err != nil {
		a.sweep()
		return nil, err
	}
	return a, nil
}

func (a *application) path(name string) string { return filepath.Join(a.dir, name) }

func (a *application) write(name string, content []byte) error {
	return os.WriteFile(a.path(name), content, 0o600)
}

func (a *application) pack(settings *settings, host launch.Host) error {
	ticket, listenErr := host.Listen()
	cluster, clusterErr := settings.clusterFile()
	binary, binaryErr := filepath.Abs(settings.request.Binary)
	return errors.Join(listenErr, clusterErr, binaryErr, os.Symlink(binary, a.path(binaryFile)),
		a.write(ticketFile, ticket), a.write(startFile, startScript), a.write(clusterFile, cluster))
}

func (a *application) start(command []string) error {
	log, err := os.Create(a.path(logFile))
	if err != nil {
		return err
	}
	defer log.Close()
	if a.log, err = os.Open(log.Name()); err != nil {
		return err
	}
	client := detached(command)
	client.Stdout, client.Stderr = log, log
	if err := client.Start(); err != nil {
		return err
	}
	go func() {
		_ = client.Wait() // its log says more
		close(a.ended)
	}()
	return a.write(pidFile, []byte(strconv.Itoa(client.Process.Pid)))
}

// sweep begins to remove the application and its files, and does not wait for that.
func (a *application) sweep() {
	a.log.Close()
	// If it cannot start now, the guard runs it when this process ends.
	if sweeper := detached(a.sweeper); sweeper.Start() == nil {
		a.dismiss()
		go sweeper.Wait() //nolint:errcheck // there is nobody left to tell
	}
}

func detached(command []string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
