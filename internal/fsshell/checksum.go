package fsshell

import (
	"bufio"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"kozo/internal/store"
)

// checksumChunk is HDFS's default for dfs.bytes-per-checksum.
const checksumChunk = 512

func (sh *shell) checksum(args []string) error {
	sh.eachOf(sh.readAhead(sh.expand(args)), func(it item) error {
		sum := "NONE"
		err := sh.read(it, func(f store.File) (err error) {
			if it.isOnHDFS() {
				sum, err = hdfsChecksum(store.Reader(f), it.blockSize())
			}
			return err
		})
		if err != nil {
			return err
		}
		if sh.has("v") {
			sum += fmt.Sprintf("\tBlockSize=%d", it.blockSize())
		}
		sh.printf("%s\t%s\n", it.name, sum)
		return nil
	})
	return nil
}

// hdfsChecksum is the MD5 of each block's MD5 of its chunks' CRCs, with the name and the header that HDFS gives it.
func hdfsChecksum(content io.Reader, blockSize int64) (string, error) {
	buffered := bufio.NewReaderSize(content, 64<<10)
	var digests []byte
	for {
		digest, err := blockDigest(buffered, blockSize)
		if err != nil {
			return "", err
		}
		if digest == nil {
			break
		}
		digests = append(digests, digest...)
	}
	chunk, algorithm, chunksPerBlock := checksumChunk, "CRC32C", int64(0)
	if len(digests) == 0 {
		chunk, algorithm = 0, "CRC32"
	} else if len(digests) > md5.Size {
		chunksPerBlock = blockSize / checksumChunk
	}
	// HDFS hashes the whole of the buffer that it gathers the digests in, which starts at 32 bytes and doubles.
	padded := 32
	for padded < len(digests) {
		padded *= 2
	}
	sum := md5.Sum(append(digests, make([]byte, padded-len(digests))...))
	return fmt.Sprintf("MD5-of-%dMD5-of-%d%s\t%08x%016x%x", chunksPerBlock, chunk, algorithm, chunk, chunksPerBlock, sum), nil
}

// blockDigest returns nil at the end of the file.
func blockDigest(content *bufio.Reader, blockSize int64) ([]byte, error) {
	table, digest := crc32.MakeTable(crc32.Castagnoli), md5.New()
	var crc [4]byte
	var size int64
	for size < blockSize {
		chunk, err := content.Peek(checksumChunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if len(chunk) == 0 {
			break
		}
		binary.BigEndian.PutUint32(crc[:], crc32.Checksum(chunk, table))
		digest.Write(crc[:])
		n, _ := content.Discard(len(chunk))
		size += int64(n)
	}
	if size == 0 {
		return nil, nil
	}
	return digest.Sum(nil), nil
}
