package k8s

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"sync"

	"kozo/internal/problem"
)

const (
	archLabel = "kubernetes.io/arch"
	fixArch   = "Set -D kozo.worker.binary=FILE to this version of kozo for Linux on the nodes' architecture, amd64 or arm64."
)

// program is the binary that the pods run.
type program struct {
	// file stays open, so that a replacement gets the same program though kozo has been upgraded meanwhile.
	file *os.File
	size int64
	// arch is spelt as in a node's label.
	arch   string
	sha256 func() string
}

func inspect(path string) (*program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, problem.New(problem.Launch, "read the program to ship: %w", err).WithFix("%s", fixArch)
	}
	var arch string
	var header [20]byte
	if _, err := io.ReadFull(file, header[:]); err == nil && string(header[:4]) == "\x7fELF" {
		arch = map[uint16]string{62: "amd64", 183: "arm64"}[binary.LittleEndian.Uint16(header[18:])]
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || arch == "" {
		file.Close()
		return nil, problem.New(problem.Launch, "%s is not a Linux program for amd64 or arm64", path).WithFix("%s", fixArch)
	}
	return newProgram(file, size, arch), nil
}

func newProgram(file *os.File, size int64, arch string) *program {
	p := &program{file: file, size: size, arch: arch}
	p.sha256 = sync.OnceValue(func() string {
		sum := sha256.New()
		_, _ = io.Copy(sum, p.content()) // a wrong sum matches nothing, and shipping then meets the error
		return hex.EncodeToString(sum.Sum(nil))
	})
	return p
}

func (p *program) content() io.Reader { return io.NewSectionReader(p.file, 0, p.size) }

// ship plays the submitter's part against startScript.
func (p *program) ship(shell io.ReadWriter) error {
	var theirs string
	if _, err := fmt.Fscanf(shell, "has %s\n", &theirs); err != nil {
		return err
	}
	if theirs != "none" && theirs == p.sha256() {
		_, err := fmt.Fprintln(shell, 0)
		return err
	}
	if _, err := fmt.Fprintln(shell, p.size); err != nil {
		return err
	}
	_, err := io.Copy(shell, p.content())
	return err
}
