package hdfs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// socket is a connection of a session.
type socket struct {
	net.Conn
	address string
	// in saves system calls: the library reads each header in several pieces. Longer reads pass it by.
	in     *bufio.Reader
	forget func() bool
	cuts   *atomic.Int64
	// readsBlock is set if the last request was for a block, with no SASL around it.
	readsBlock bool
	// blockEnded is set if the last read gave the header of the empty packet that ends a block.
	blockEnded bool
	// spareSince is set while the socket waits for another use. The library's Close does not end it then.
	spareSince time.Time
}

// A packet begins with two lengths and a header.
const packetLengthsSize, packetHeaderSize = 6, 25

// Read never returns io.EOF, which the library would take for the end of a block.
func (c *socket) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	const lastAndEmpty = "\x18\x01\x25\x00\x00\x00\x00"
	c.blockEnded = n == packetHeaderSize && bytes.HasSuffix(p[:n], []byte(lastAndEmpty))
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s closed the connection", c.RemoteAddr())
	}
	if err != nil {
		c.cuts.Add(1)
		c.Close()
	}
	return n, err
}

func (c *socket) Write(p []byte) (int, error) {
	const version, readBlock = 28, 81
	c.readsBlock = bytes.HasPrefix(p, []byte{0, version, readBlock})
	return c.Conn.Write(p)
}

func (c *socket) Close() error {
	if !c.spareSince.IsZero() {
		return nil
	}
	c.forget()
	return c.Conn.Close()
}

// spareLife is half of the time for which a DataNode waits for another request by default.
const spareLife = 2 * time.Second

// spare keeps the socket for another read, which saves the DataNode a thread. The library must have read all of its
// block. What it leaves undone is to answer the empty packet that ends the block, and most often to read it.
func (c *socket) spare() {
	if !c.readsBlock {
		return
	}
	if !c.blockEnded {
		impatient := time.AfterFunc(100*time.Millisecond, func() { c.Conn.Close() })
		if _, err := c.in.Peek(packetLengthsSize + packetHeaderSize); err == nil {
			_, _ = c.in.Discard(packetLengthsSize)
			_, _ = c.Read(make([]byte, packetHeaderSize)) // both are served from the buffer
		}
		if !impatient.Stop() || !c.blockEnded {
			return
		}
	}
	const checksumsAreRight = "\x02\x08\x06"
	if _, err := c.Write([]byte(checksumsAreRight)); err == nil {
		c.spareSince = time.Now()
	}
}

// reuse reports whether the socket, which may be nil, is spare and fit for a read from address. If it is spare and
// unfit, it is closed.
func (c *socket) reuse(address string) bool {
	if c == nil || c.spareSince.IsZero() {
		return false
	}
	fit := c.address == address && time.Since(c.spareSince) < spareLife
	if c.spareSince = (time.Time{}); !fit {
		c.Close()
	}
	return fit
}
