package sasl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The states of Hadoop's RpcSaslProto.
const (
	success = iota
	negotiate
	initiate
	_ // challenge
	response
	wrap
)

// largestReply is Hadoop's default for ipc.maximum.response.length.
const largestReply = 128 << 20

// message is an RpcSaslProto. On the wire it has a 4-byte length, and then a header and itself, each after a varint length.
type message struct {
	state  uint64
	token  []byte
	offers []offer
}

// offer is a way to sign in. With Kerberos, the server's principal is protocol/server.
type offer struct {
	method, mechanism, protocol, server string
	challenge                           []byte
}

func appendNumber(to []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(to, field, protowire.VarintType), value)
}

func appendBytes(to []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, field, protowire.BytesType), value)
}

func (m message) encode() []byte {
	const protocolBuffers, finalPacket, saslCall = 2, 0, -33
	header := appendNumber(appendNumber(nil, 1, protocolBuffers), 2, finalPacket)
	header = appendBytes(appendNumber(header, 3, protowire.EncodeZigZag(saslCall)), 4, nil)
	body := appendBytes(appendNumber(nil, 2, m.state), 3, m.token)
	for _, o := range m.offers {
		var encoded []byte
		for i, text := range []string{o.method, o.mechanism, o.protocol, o.server} {
			encoded = appendBytes(encoded, protowire.Number(i+1), []byte(text))
		}
		if o.challenge != nil {
			encoded = appendBytes(encoded, 5, o.challenge)
		}
		body = appendBytes(body, 4, encoded)
	}
	packet := protowire.AppendBytes(protowire.AppendBytes(make([]byte, 4), header), body)
	binary.BigEndian.PutUint32(packet, uint32(len(packet)-4))
	return packet
}

// fields holds a protocol buffer's values by field number. A varint is kept as it was written.
type fields map[protowire.Number][][]byte

func parseFields(encoded []byte) (fields, error) {
	all := fields{}
	for len(encoded) > 0 {
		number, kind, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return nil, errDamaged
		}
		_, _, tagSize := protowire.ConsumeTag(encoded)
		value := encoded[tagSize:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		all[number], encoded = append(all[number], value), encoded[size:]
	}
	return all, nil
}

func (f fields) bytes(field protowire.Number) []byte {
	if len(f[field]) == 0 {
		return nil
	}
	return f[field][0]
}

func (f fields) text(field protowire.Number) string { return string(f.bytes(field)) }

func (f fields) number(field protowire.Number) uint64 {
	value, _ := protowire.ConsumeVarint(f.bytes(field))
	return value
}

func readMessage(from io.Reader) (message, error) {
	var size uint32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return message{}, err
	}
	if size > largestReply {
		return message{}, &Refusal{errors.New("the server does not speak Hadoop's RPC protocol")}
	}
	packet := make([]byte, size)
	if _, err := io.ReadFull(from, packet); err != nil {
		return message{}, err
	}
	next := func() (fields, error) {
		part, size := protowire.ConsumeBytes(packet)
		if size < 0 {
			return nil, errDamaged
		}
		packet = packet[size:]
		return parseFields(part)
	}
	header, err := next()
	if err != nil {
		return message{}, err
	}
	if header.number(2) != 0 {
		return message{}, thrown(header.text(4), header.text(5))
	}
	body, err := next()
	if err != nil {
		return message{}, err
	}
	m := message{state: body.number(2), token: body.bytes(3)}
	for _, encoded := range body[4] {
		o, err := parseFields(encoded)
		if err != nil {
			return message{}, err
		}
		m.offers = append(m.offers, offer{o.text(1), o.text(2), o.text(3), o.text(4), o.bytes(5)})
	}
	return m, nil
}

// thrown is the error for a Java exception. A NameNode that is not active cannot judge a token.
func thrown(class, text string) error {
	class = class[strings.LastIndexAny(class, ".$")+1:]
	text, _, _ = strings.Cut(text, "\n")
	err := fmt.Errorf("%s: %s", class, text)
	if class == "StandbyException" || class == "RetriableException" {
		return err
	}
	return &Refusal{err}
}
