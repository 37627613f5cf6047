package shuffle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func numberedKeys(count int) (keys []string) {
	for i := range count {
		keys = append(keys, fmt.Sprintf("key%06d", i))
	}
	return keys
}

func sent(t *testing.T, packer *Packer, runs ...Run) []byte {
	t.Helper()
	var stream bytes.Buffer
	sender := Sender{W: &stream, Packer: packer}
	for _, run := range runs {
		if err := sender.Send(run); err != nil {
			t.Fatal(err)
		}
	}
	return stream.Bytes()
}

// onSlowLink returns a packer for which the network is so slow that no measured time changes its mind.
func onSlowLink() *Packer {
	p := &Packer{}
	p.sent(memoryBytes, 1000*time.Hour)
	return p
}

func TestRunsArriveAsTheyWereSent(t *testing.T) {
	from, _ := onDisk(t)
	noise := make([]byte, 3*pageSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	text, _ := writeRun(t, from, strings.Repeat("value", 10), numberedKeys(10_000)...)
	random, _ := writeRun(t, from, string(noise), "key000500")
	empty, _ := writeRun(t, from, "")
	runs := []Run{text, empty, random}
	want, _, _ := readAll(t, runs, 1<<20, "\t", false)
	for name, packer := range map[string]*Packer{"new": {}, "slow": onSlowLink()} {
		stream := sent(t, packer, runs...)
		if name == "slow" && len(stream) > len(noise)+int(Size(runs[:1]))/3 {
			t.Errorf("%d bytes took %d on a slow link", Size(runs), len(stream))
		}
		to, _ := onDisk(t)
		receiver := Receiver{R: bytes.NewReader(stream)}
		received := make([]Run, len(runs))
		for i := range received {
			var err error
			if received[i], err = receiver.Receive(to); err != nil {
				t.Fatal(err)
			}
		}
		if got, _, err := readAll(t, received, 1<<20, "\t", false); err != nil || got != want || Size(received) != Size(runs) {
			t.Errorf("%s: %d bytes arrived of %d: %v", name, len(got), len(want), err)
		}
	}
}

func TestNoDamagedStreamGivesOtherRecords(t *testing.T) {
	store, _ := onDisk(t)
	for _, records := range []int{10, 400} { // too few to compress, and enough
		run, _ := writeRun(t, store, "value", numberedKeys(records)...)
		want, _, _ := readAll(t, []Run{run}, 1<<20, "\t", false)
		stream := sent(t, onSlowLink(), run)
		for at := range stream {
			if _, err := (&Receiver{R: bytes.NewReader(stream[:at])}).Receive(store); err == nil {
				t.Fatalf("%d bytes of %d were taken for a run", at, len(stream))
			}
			changed := bytes.Clone(stream)
			changed[at] ^= 1
			if run, err := (&Receiver{R: bytes.NewReader(changed)}).Receive(store); err == nil {
				if got, _, _ := readAll(t, []Run{run}, 16<<10, "\t", false); got != want {
					t.Fatalf("a change to byte %d of %d went unnoticed", at, len(stream))
				}
			}
		}
	}
}

func TestReceiverTellsItsOwnDiskFromTheStream(t *testing.T) {
	from, dir := onDisk(t)
	run, _ := writeRun(t, from, "value", "key")
	to, _ := NewStore(0, filepath.Join(dir, "missing"))
	stream := sent(t, &Packer{}, run)
	if _, err := (&Receiver{R: bytes.NewReader(stream)}).Receive(to); !errors.Is(err, ErrSpill) {
		t.Errorf("with no disk: %v", err)
	}
	if _, err := (&Receiver{R: bytes.NewReader(stream[:20])}).Receive(to); !errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, ErrSpill) {
		t.Errorf("with half a stream: %v", err)
	}
}

func TestPackerCompressesOnlyWhenThatPays(t *testing.T) {
	const blocks, packingSpeed = 2000, 500e6
	var p Packer // the same throughout, since it has to notice each change
	for _, c := range []struct {
		name             string
		linkSpeed, ratio float64
		pays             bool
	}{
		{"text at 1 Gbit/s", 125e6, 0.3, true},
		{"text at 25 Gbit/s", 3e9, 0.3, false},
		{"text at 100 Mbit/s", 12e6, 0.3, true},
		{"random bytes at 100 Mbit/s", 12e6, 1, false},
		{"text again", 12e6, 0.3, true},
	} {
		tried := 0
		for block := range 2 * blocks {
			size := pageSize
			if p.worthTrying(size) {
				size = int(pageSize * c.ratio)
				p.packed(pageSize, size, time.Duration(pageSize/packingSpeed*1e9))
				tried += block / blocks
			}
			p.sent(size, time.Duration(float64(size)/c.linkSpeed*1e9))
		}
		if c.pays && tried < blocks || !c.pays && tried > blocks/probeInterval+1 {
			t.Errorf("%s: compressed %d of the last %d blocks", c.name, tried, blocks)
		}
	}
	if p.worthTrying(minPacked - 1) {
		t.Error("a tiny block is compressed")
	}
}
