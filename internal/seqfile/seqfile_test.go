package seqfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"kozo/internal/codec"
)

var compressions = []Compression{None, Record, Block}

func records(count int) []string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf("%d=%s", i, strings.Repeat("v", i*i%200))
	}
	return list
}

// write makes a file. If syncEvery is not 0, a sync comes after that many records, as it would in a large file.
func write(tb testing.TB, c *codec.Codec, compression Compression, list []string, syncEvery int) []byte {
	var out bytes.Buffer
	w := NewWriter(&out, c, compression)
	for i, record := range list {
		key, value, _ := strings.Cut(record, "=")
		if err := w.Add([]byte(key), []byte(value)); err != nil {
			tb.Fatal(err)
		}
		if syncEvery > 0 && (i+1)%syncEvery == 0 {
			if w.lastSync = -syncInterval; compression == Block {
				w.writeBlock(&w.filling)
			}
		}
	}
	if err := w.Close(); err != nil {
		tb.Fatal(err)
	}
	return out.Bytes()
}

// readSplits joins the records of all splits of one size.
func readSplits(data []byte, size int, rendering Rendering) (list []string, err error) {
	for start := 0; start == 0 || start < len(data); start += size {
		r, err := NewReader(bytes.NewReader(data), int64(len(data)), int64(start), int64(min(start+size, len(data))), rendering)
		if err != nil {
			return nil, err
		}
		key, value, err := r.Next()
		for ; err == nil; key, value, err = r.Next() {
			list = append(list, string(key)+"="+string(value))
		}
		if r.Close(); !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return list, nil
}

func TestRoundTrip(t *testing.T) {
	large := append(records(3000), "large="+strings.Repeat("x", 3*blockSize), "=", "\xff=\n")
	large = append(large, records(13_000)...)
	for _, c := range []*codec.Codec{nil, codec.Gzip, codec.Bzip2, codec.Default, codec.Snappy, codec.Lz4, codec.Zstd} {
		lists := [][]string{nil, records(30)}
		if c == codec.Snappy {
			lists = append(lists, large)
		}
		for _, compression := range compressions {
			for _, list := range lists {
				data := write(t, c, compression, list, 0)
				if got, err := readSplits(data, 70_001, Raw); err != nil || !slices.Equal(got, list) {
					t.Errorf("%v, compression %d: got %d of %d records, %v", c, compression, len(got), len(list), err)
				}
				if !bytes.Equal(data, write(t, c, compression, list, 0)) {
					t.Errorf("%v, compression %d: two runs differ", c, compression)
				}
			}
		}
	}
}

func TestEveryRecordIsInOneSplit(t *testing.T) {
	list := records(20)
	for _, compression := range compressions {
		data := write(t, codec.Lz4, compression, list, 3)
		for size := 1; size <= len(data); size++ {
			if got, err := readSplits(data, size, AsText); err != nil || !slices.Equal(got, list) {
				t.Fatalf("compression %d, splits of %d bytes: got %d records, %v", compression, size, len(got), err)
			}
		}
	}
}

func TestFileWithinAFileIsOnlyData(t *testing.T) {
	list := []string{"file=" + string(write(t, nil, None, records(20), 3))}
	if got, err := readSplits(write(t, nil, None, list, 0), 50, Raw); err != nil || !slices.Equal(got, list) {
		t.Errorf("got %d records, %v", len(got), err)
	}
}

// The format has no end mark, so a cut between two entries cannot be seen.
func TestTruncationWithinAnEntryIsAnError(t *testing.T) {
	const count, syncs = 12, 3
	for compression, want := range map[Compression]int{None: count + syncs, Record: count + syncs, Block: 2 * (syncs + 1)} {
		data, accepted := write(t, codec.Default, compression, records(count), 3), 0
		for size := 4; size < len(data); size++ {
			if _, err := readSplits(data[:size], 100, AsText); err == nil {
				accepted++
			} else if !strings.Contains(err.Error(), "SequenceFile is truncated") {
				t.Errorf("compression %d, cut to %d bytes: %v", compression, size, err)
			}
		}
		if accepted != want {
			t.Errorf("compression %d: %d cuts were accepted, want %d", compression, accepted, want)
		}
	}
}

func TestDamagedSyncIsNoticedWhateverTheSplits(t *testing.T) {
	for _, compression := range compressions {
		data := write(t, codec.Default, compression, records(10), 3)
		data[bytes.LastIndex(data, []byte(syncEscape))+syncSize-1]++
		for size := 10; size < len(data); size += 7 {
			if _, err := readSplits(data, size, AsText); !errors.Is(err, errSync) {
				t.Fatalf("compression %d, splits of %d bytes: %v", compression, size, err)
			}
		}
	}
}

func header(keyClass, valueClass string) string {
	return string(appendString(appendString([]byte("SEQ\x06"), keyClass), valueClass)) + "\x00\x00\x00\x00\x00\x00sixteen byte tag"
}

func TestRefusalsNameTheCause(t *testing.T) {
	text := header(javaPackage+"Text", javaPackage+"Text")
	for data, cause := range map[string]string{
		"":           "not a SequenceFile",
		"plain text": "not a SequenceFile",
		"SEQ\x07":    "version 7",
		header(javaPackage+"Text", "com.example.Point"):          `class "com.example.Point"`,
		text + "\x7f\xff\xff\xff\x00\x00\x00\x01":                "truncated: record at byte 78",
		text + "\x00\x00\x00\x02\x00\x00\x00\x03ab":              "corrupt: record at byte 78",
		text + "\x00\x00\x00\x02\x00\x00\x00\x01\x00\x05":        "does not fit its class",
		"SEQ\x06\x01k\x01v\x01\x00\x03Lzo" + text[len(text)-20:]: `codec "Lzo"`,
	} {
		if _, err := readSplits([]byte(data), 1000, AsText); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %s", data, err, cause)
		}
	}
}

func TestRenderings(t *testing.T) {
	data := header(javaPackage+"BytesWritable", javaPackage+"Text") + "\x00\x00\x00\x08\x00\x00\x00\x06\x00\x00\x00\x02a\xff\x01\xff"
	for rendering, want := range map[Rendering]string{AsText: "61 ff=\ufffd", Raw: "a\xff=\xff"} {
		if got, err := readSplits([]byte(data), 1000, rendering); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

// FuzzReader wants no panic or hang from any bytes, and any bytes to survive as a record.
func FuzzReader(f *testing.F) {
	for _, compression := range compressions {
		f.Add(write(f, codec.Snappy, compression, records(5), 2), uint8(compression))
	}
	f.Add([]byte(header(javaPackage+"VLongWritable", javaPackage+"IntWritable")+"\x00\x00\x00\x05\x00\x00\x00\x01abcde"), uint8(9))
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		_, _ = readSplits(data, int(choice)+50, AsText)
		list := []string{"key=" + string(data)}
		got, err := readSplits(write(t, codec.Lz4, Compression(choice%3), list, 0), int(choice)+50, Raw)
		if err != nil || !slices.Equal(got, list) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func BenchmarkSequenceFile(b *testing.B) {
	key, value := []byte("0123456789"), bytes.Repeat([]byte("value "), 15)
	for name, compression := range map[string]Compression{"none": None, "record": Record, "block": Block} {
		b.Run(name+"/write", func(b *testing.B) {
			w := NewWriter(io.Discard, codec.Default, compression)
			for b.Loop() {
				_ = w.Add(key, value)
			}
			if err := w.Close(); err != nil {
				b.Fatal(err)
			}
		})
		b.Run(name+"/read 10000", func(b *testing.B) {
			data := write(b, codec.Default, compression, records(10_000), 0)
			for b.Loop() {
				r, err := NewReader(bytes.NewReader(data), int64(len(data)), 0, int64(len(data)), AsText)
				if err != nil {
					b.Fatal(err)
				}
				for err == nil {
					_, _, err = r.Next()
				}
				r.Close()
			}
		})
	}
}
