package hdfs

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"kozo/internal/store/storetest"
)

func packet(parts ...string) []byte {
	var body []byte
	for _, part := range parts {
		body = protowire.AppendString(body, part)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

type scripted struct {
	net.Conn
	requests, replies bytes.Buffer
}

func (s *scripted) Read(p []byte) (int, error)  { return s.replies.Read(p) }
func (s *scripted) Write(p []byte) (int, error) { return s.requests.Write(p) }

func TestBlockIsAskedForUntilTheLastIsReported(t *testing.T) {
	request, notYet, granted := packet("call", "\x0a\x08addBlock", "file"), packet("namenode.NotReplicatedYetException"), packet("", "block")
	for retryTime, want := range map[time.Duration][]byte{time.Hour: granted, -1: notYet} {
		server := &scripted{}
		server.replies.Write(bytes.Join([][]byte{notYet, notYet, granted}, nil))
		conn := &amended{Conn: server, session: &session{life: t.Context()}, retryTime: retryTime}
		must(conn.Write(request))(t)
		got := make([]byte, len(want))
		must(io.ReadFull(conn, got))(t)
		if tries := bytes.Count(server.requests.Bytes(), request); !bytes.Equal(got, want) || (tries == 3) != (retryTime > 0) {
			t.Errorf("after %d tries the library read %q", tries, got)
		}
	}
}

func TestSmallFilesShareAConnection(t *testing.T) {
	s, dir := plain(t)
	const files = 20
	for i := range files {
		check(t, storetest.Put(t.Context(), s, fmt.Sprint(dir, "/", i), storetest.Noise(1+i*9000)))
	}
	var dials atomic.Int32
	dial := s.dial
	s = must(Open(t.Context(), nameNode(t), properties()))(t)
	s.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		dials.Add(1)
		return dial(ctx, network, address)
	}
	// A round takes two connections, and one more each time that the machine stalls.
	for round := 1; round == 1 || dials.Load() > files/2; round++ {
		if round > 10 {
			t.Fatalf("%d files took %d connections", files, dials.Load())
		}
		dials.Store(0)
		for i := range files {
			storetest.WantFile(t, s, fmt.Sprint(dir, "/", i), storetest.Noise(1+i*9000))
		}
	}
	check(t, storetest.Put(t.Context(), s, dir+"/after", storetest.Noise(10)))
}
