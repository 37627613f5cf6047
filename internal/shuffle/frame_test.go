package shuffle

import "testing"

func TestALongLineDoesNotRepeatAShortFrame(t *testing.T) {
	short := AppendLine(nil, []byte("k"), nil)
	frame := make([]byte, FrameOverhead+len(short))
	PutFrame(frame, nil, short, 1)
	// Its length overflows a short header's field into the very bits of the short frame's header.
	long := AppendLine(nil, []byte("k"), make([]byte, lineMask+1))
	if Repeat(frame, long, 1) || !Repeat(frame, short, 1) {
		t.Error("only the same line is a repeat")
	}
}
