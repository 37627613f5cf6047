package hdfs

import (
	"context"
	"errors"
	"io"
	"reflect"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/store"
)

var _ store.Locator = (*Store)(nil)

// Hosts implements store.Locator.
func (s *Store) Hosts(ctx context.Context, name string) (blocks []store.Block, err error) {
	err = s.call(ctx, func(c *session) error {
		stream, err := s.open(c, name)
		if err != nil {
			return err
		}
		defer stream.Close()
		if stream.Stat().IsDir() {
			return store.ErrIsDir
		}
		if err := lookUpBlocks(stream); err != nil {
			return err
		}
		blocks = blocksOf(stream)
		return nil
	})
	return blocks, failed("locate", name, err)
}

// lookUpBlocks has the library ask where a file's blocks are, which it does on the first read, even of nothing.
func lookUpBlocks(stream *gohdfs.FileReader) error {
	if _, err := stream.Read(nil); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// blocksOf reads the NameNode's answer, which the library keeps but has no method to show.
func blocksOf(stream *gohdfs.FileReader) []store.Block {
	field := func(message reflect.Value, name string) reflect.Value { return message.Elem().FieldByName(name) }
	var blocks []store.Block
	for _, located := range field(reflect.ValueOf(stream), "blocks").Seq2() {
		block := store.Block{Start: int64(field(located, "Offset").Elem().Uint())}
		if length := field(field(located, "B"), "NumBytes"); !length.IsNil() {
			block.Length = int64(length.Elem().Uint())
		}
		for _, replica := range field(located, "Locs").Seq2() {
			id := field(replica, "Id")
			block.Hosts = append(block.Hosts, field(id, "HostName").Elem().String(), field(id, "IpAddr").Elem().String())
		}
		blocks = append(blocks, block)
	}
	return blocks
}
