package sasl

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// Kerberos signs in with the user's ticket, by GSSAPI (RFC 4752). It first has accept judge the principal that the
// server names as its own.
func Kerberos(user *krb.Client, accept func(service, host string) error, wanted []Protection) Mechanism {
	return &kerberos{user: user, accept: accept, wanted: wanted}
}

type kerberos struct {
	user   *krb.Client
	accept func(service, host string) error
	wanted []Protection
	chosen Protection
	key    types.EncryptionKey
	// sent and received are the numbers of the next messages.
	sent, received uint64
}

func (k *kerberos) method() string     { return "KERBEROS" }
func (k *kerberos) agreed() Protection { return k.chosen }

func (k *kerberos) start(o offer) ([]byte, error) {
	if err := k.accept(o.protocol, o.server); err != nil {
		return nil, err
	}
	ticket, key, err := k.user.GetServiceTicket(o.protocol + "/" + o.server)
	if err != nil {
		return nil, err
	}
	token, err := spnego.NewKRB5TokenAPREQ(k.user, ticket, key, []int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf}, nil)
	if err != nil {
		return nil, err
	}
	if err := token.APReq.DecryptAuthenticator(key); err != nil {
		return nil, err
	}
	k.key, k.sent = key, uint64(token.APReq.Authenticator.SeqNumber)
	return token.Marshal()
}

// answer takes the levels on offer. Only a server that could open the ticket can have signed them.
func (k *kerberos) answer(challenge []byte) ([]byte, error) {
	if k.chosen != 0 || len(challenge) < headerSize {
		return nil, errDamaged
	}
	k.received = binary.BigEndian.Uint64(challenge[8:])
	offered, err := k.unwrap(challenge)
	if err != nil || len(offered) != 4 {
		return nil, errors.New("the server's answer is not signed with an AES session key")
	}
	chosen, err := choose(k.wanted, Protection(offered[0]))
	if err != nil {
		return nil, err
	}
	reply, err := k.wrap(append([]byte{byte(chosen)}, offered[1:]...))
	k.chosen = chosen
	return reply, err
}

// The tokens are those of RFC 4121: a header, and then either the bytes and their checksum, or the bytes and the header
// again, encrypted. The Kerberos library knows the first kind only.
const (
	headerSize           = gssapi.HdrLen
	fromAcceptor, sealed = 1, 2
)

func sealedHeader(flags byte, number uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{5, 4, flags, 0xff, 0, 0, 0, 0}, number)
}

func (k *kerberos) wrap(plain []byte) ([]byte, error) {
	number := k.sent
	k.sent++
	cipher, err := crypto.GetEtype(k.key.KeyType)
	if err != nil {
		return nil, err
	}
	if k.chosen == Privacy {
		header := sealedHeader(sealed, number)
		_, encrypted, err := cipher.EncryptMessage(k.key.KeyValue, slices.Concat(plain, header), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(header, encrypted...), err
	}
	token := gssapi.WrapToken{EC: uint16(cipher.GetHMACBitLength() / 8), SndSeqNum: number, Payload: plain}
	if err := token.SetCheckSum(k.key, keyusage.GSSAPI_INITIATOR_SEAL); err != nil {
		return nil, err
	}
	return token.Marshal()
}

func (k *kerberos) unwrap(wrapped []byte) ([]byte, error) {
	number := k.received
	k.received++
	if k.chosen != Privacy {
		var token gssapi.WrapToken
		if token.Unmarshal(wrapped, true) != nil || token.SndSeqNum != number {
			return nil, errDamaged
		}
		if ok, _ := token.Verify(k.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !ok {
			return nil, errDamaged
		}
		return token.Payload, nil
	}
	const overhead = 2*headerSize + 16 + 12 // with the confounder and the shortest checksum; the library panics on less
	if len(wrapped) < overhead {
		return nil, errDamaged
	}
	opened, err := crypto.DecryptMessage(wrapped[headerSize:], k.key, keyusage.GSSAPI_ACCEPTOR_SEAL)
	plain, found := bytes.CutSuffix(opened, sealedHeader(fromAcceptor|sealed, number))
	if err != nil || !found {
		return nil, errDamaged
	}
	return plain, nil
}
