package fsshell

import (
	"bytes"
	"strings"
	"testing"

	"kozo/internal/store/remote/faulty"
)

// The test NameNode has no trash, so a proxy changes that one number in the defaults that it sends.
func TestTheNameNodesTrashIntervalIsHonoured(t *testing.T) {
	s := newSession(t)
	dir := s.onHDFS()
	nameNode := faulty.Start(t, strings.TrimPrefix(s.generic[1], "hdfs://"))
	nameNode.Set(func(p faulty.Piece) faulty.Action {
		const noEncryptionNoTrash, minutes = "\x30\x00\x38\x00\x40", 90
		if at := bytes.Index(p.Data, []byte(noEncryptionNoTrash)); at >= 0 {
			p.Data[at+3] = minutes
		}
		return faulty.Pass
	})
	s.write("f", "precious")
	s.prints("-put f "+dir+"/gone", "")
	s.prints("-put f "+dir+"/kept", "")
	s.prints("-rm "+dir+"/gone", "Deleted "+dir+"/gone")

	direct := s.generic
	s.generic = []string{"-fs", "hdfs://" + nameNode.Address}
	removal := s.run("-rm " + dir + "/kept")
	s.generic = direct
	if removal.status != 0 || !strings.Contains(removal.log, "to trash at") {
		t.Errorf("got %+v", removal)
	}
	trashed := ".Trash/Current" + dir
	s.prints("-cat "+trashed+"/*", "precious")
	s.prints("-rm -r "+trashed, "Deleted "+trashed)
}
