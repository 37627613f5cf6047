package hdfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"kozo/internal/store/remote"
)

// amended is a connection to a NameNode that corrects three of the library's calls. Each write is one whole request: a
// 4-byte length, and then two headers and the arguments, each after a varint length. A reply has one header.
type amended struct {
	net.Conn
	session   *session
	retryTime time.Duration
	// reply has been received, and not yet read.
	reply bytes.Buffer
}

// parts returns the first two parts of a request or a reply, or nil for those that it lacks, and all that follows them.
func parts(packet []byte) (first, second, rest []byte) {
	rest = packet[min(4, len(packet)):]
	first, size := protowire.ConsumeBytes(rest)
	rest = rest[max(size, 0):]
	second, size = protowire.ConsumeBytes(rest)
	return first, second, rest[max(size, 0):]
}

func methodOf(request []byte) string {
	_, header, _ := parts(request)
	method, _ := protowire.ConsumeString(header[min(1, len(header)):]) // the first field, after its tag
	return method
}

func (c *amended) Write(request []byte) (int, error) {
	switch method := methodOf(request); {
	case method == "rename2" && !c.session.mayReplace:
		// The library always asks to replace the target, in the last field.
		const overwriteDest = 3 << 3
		rest, found := bytes.CutSuffix(request, []byte{overwriteDest, 1})
		if !found {
			return 0, errors.New("the HDFS library's rename is not the one that kozo knows")
		}
		return c.Conn.Write(append(slices.Clip(rest), overwriteDest, 0))
	case method == "addBlock":
		return len(request), c.addBlock(request)
	case method == "complete":
		return len(request), c.complete(request)
	}
	return c.Conn.Write(request)
}

// complete gives every try at closing a file the arguments of the first, since the library names the last block only
// then. The NameNode takes no note of it until the block before has been reported, and so would never close the file.
func (c *amended) complete(request []byte) error {
	_, _, arguments := parts(request)
	if c.session.completion == nil {
		c.session.completion = bytes.Clone(arguments)
	}
	request = slices.Concat(request[:len(request)-len(arguments)], c.session.completion)
	binary.BigEndian.PutUint32(request, uint32(len(request)-4))
	_, err := c.Conn.Write(request)
	return err
}

// addBlock asks again while the NameNode has not heard of the file's earlier blocks, which DataNodes may report late.
// The library would fail the file, and forgets too much to be asked twice.
func (c *amended) addBlock(request []byte) error {
	deadline := time.Now().Add(c.retryTime)
	for failures := 0; ; failures++ {
		c.reply.Reset()
		_, err := c.Conn.Write(request)
		if err == nil {
			_, err = io.CopyN(&c.reply, c.Conn, 4)
		}
		if err == nil {
			_, err = io.CopyN(&c.reply, c.Conn, int64(binary.BigEndian.Uint32(c.reply.Bytes())))
		}
		if err != nil {
			return err
		}
		if header, _, _ := parts(c.reply.Bytes()); !bytes.Contains(header, []byte(".NotReplicatedYetException")) || time.Now().After(deadline) {
			return nil
		}
		if err := remote.Sleep(c.session.life, remote.Backoff(min(failures, 5))); err != nil {
			return err
		}
	}
}

func (c *amended) Read(p []byte) (int, error) {
	if c.reply.Len() > 0 {
		return c.reply.Read(p)
	}
	return c.Conn.Read(p)
}
