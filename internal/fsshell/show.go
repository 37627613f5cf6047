package fsshell

import (
	"io"
	"math"
	"strconv"
	"time"

	"kozo/internal/plaintext"
	"kozo/internal/store"
)

// kilobyte is how much -head and -tail print.
const kilobyte = 1024

func (sh *shell) cat(args []string) error {
	sh.eachOf(sh.readAhead(sh.expand(args)), func(it item) error { return sh.copyFrom(it, sh.out, nil) })
	return nil
}

func (sh *shell) text(args []string) error {
	sh.eachOf(sh.readAhead(sh.expand(args)), func(it item) error {
		return sh.read(it, func(f store.File) error { return plaintext.Copy(sh.out, it.name, f, it.info.Size) })
	})
	return nil
}

// read opens a file for the length of a call.
func (sh *shell) read(it item, use func(store.File) error) error {
	if it.isDir() {
		return it.wrap(store.ErrIsDir)
	}
	if it.fetched != nil && it.fetched.err != nil {
		return it.fetched.err
	} else if it.fetched != nil {
		return it.wrap(use(it.fetched))
	}
	f, err := it.Store.Open(sh.ctx, it.Path)
	if err != nil {
		return it.wrap(err)
	}
	defer f.Close()
	return it.wrap(use(f))
}

// printRange prints at most length bytes, and returns how many there were.
func (sh *shell) printRange(it item, offset, length int64) (n int64, err error) {
	err = sh.read(it, func(f store.File) error {
		n, err = io.Copy(sh.out, io.NewSectionReader(f, offset, length))
		return err
	})
	return n, err
}

func (sh *shell) head(args []string) error {
	it, err := sh.literal(args[0])
	if err == nil && sh.found(it) {
		_, err = sh.printRange(it, 0, kilobyte)
	}
	return err
}

func (sh *shell) tail(args []string) error {
	pause := 5 * time.Second
	if text, ok := sh.flags["s"]; ok {
		ms, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return misuse("-s takes milliseconds, not %q", text)
		}
		if ms > 0 {
			pause = time.Duration(ms) * time.Millisecond
		}
	}
	it, err := sh.literal(args[0])
	if err != nil || !sh.found(it) {
		return err
	}
	for offset := max(it.info.Size-kilobyte, 0); ; {
		n, err := sh.printRange(it, offset, math.MaxInt64-offset)
		if err != nil || !sh.has("f") {
			return err
		}
		if err := sh.out.Flush(); err != nil {
			return err
		}
		offset += n
		select {
		case <-sh.ctx.Done():
			return sh.ctx.Err()
		case <-time.After(pause):
		}
	}
}
