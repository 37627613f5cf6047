package input

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLargeCompressedFileIsReadAhead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var text, fed strings.Builder
	for text.Len() < 3*aheadFrom {
		fmt.Fprintf(&text, "%x\n", random.Uint64())
	}
	name := write(t, t.TempDir(), "in.gz", text.String())
	whole := read(t, name)
	if len(whole) < aheadFrom {
		t.Fatalf("%d bytes are too few", len(whole))
	}
	if err := wholeReader(t, Settings{}, name).Feed(t.Context(), &fed, true, ""); err != nil || fed.String() != text.String() {
		t.Errorf("fed %d of %d bytes: %v", fed.Len(), text.Len(), err)
	}
	refusing := writerFunc(func([]byte) error { return io.ErrClosedPipe })
	if err := wholeReader(t, Settings{}, name).Feed(t.Context(), refusing, true, ""); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed write gave %v", err)
	}
	overwrite(t, name, string(whole[:len(whole)-1]))
	if err := wholeReader(t, Settings{}, name).Feed(t.Context(), io.Discard, true, ""); !strings.Contains(fmt.Sprint(err), "truncated") {
		t.Errorf("a file that lacks its last byte gave %v", err)
	}
}
