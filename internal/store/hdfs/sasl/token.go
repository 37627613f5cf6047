package sasl

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Token signs in with a delegation token, by DIGEST-MD5 (RFC 2831), which is all that Hadoop offers for tokens.
func Token(identifier, password []byte, wanted []Protection) Mechanism {
	encode := base64.StdEncoding.EncodeToString
	return &digest{user: encode(identifier), password: encode(password), wanted: wanted, clientNonce: rand.Text()}
}

type digest struct {
	user, password, clientNonce string
	wanted                      []Protection
	chosen                      Protection
	// proof is what only a server that knows the password can say.
	proof   string
	proven  bool
	out, in direction
}

// direction is the state of the messages that go one way.
type direction struct {
	signingKey []byte
	// cipher is nil unless they are encrypted.
	cipher *rc4.Cipher
	count  uint32
}

func (d *digest) method() string { return "TOKEN" }

func (p Protection) digestName() string {
	return map[Protection]string{Authentication: "auth", Integrity: "auth-int", Privacy: "auth-conf"}[p]
}

func hash(parts ...string) string {
	sum := md5.Sum([]byte(strings.Join(parts, ":")))
	return string(sum[:])
}

func hexHash(parts ...string) string { return fmt.Sprintf("%x", hash(parts...)) }

func (d *digest) start(o offer) (_ []byte, err error) {
	said := map[string]string{}
	for _, match := range regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|([^,]*))`).FindAllStringSubmatch(string(o.challenge), -1) {
		said[match[1]] = match[2] + match[3]
	}
	var offered Protection
	for _, level := range Levels() {
		if slices.Contains(strings.Split(said["qop"], ","), level.digestName()) {
			offered |= level
		}
	}
	if d.chosen, err = choose(d.wanted, offered); err != nil {
		return nil, err
	}

	const nonceCount = "00000001"
	quality, uri := d.chosen.digestName(), o.protocol+"/"+o.server
	secret := hash(hash(d.user, said["realm"], d.password), said["nonce"], d.clientNonce)
	sign := func(verb string) string {
		request := verb + ":" + uri
		if d.chosen != Authentication {
			request += ":" + strings.Repeat("0", 32)
		}
		return hexHash(fmt.Sprintf("%x", secret), said["nonce"], nonceCount, d.clientNonce, quality, hexHash(request))
	}
	d.proof = "rspauth=" + sign("")
	d.out, d.in = d.newDirection(secret, "client-to-server"), d.newDirection(secret, "server-to-client")
	reply := fmt.Appendf(nil, `charset=utf-8,username="%s",realm="%s",nonce="%s",nc=%s,cnonce="%s",digest-uri="%s",response=%s,qop=%s`,
		d.user, said["realm"], said["nonce"], nonceCount, d.clientNonce, uri, sign("AUTHENTICATE"), quality)
	if d.chosen == Privacy {
		reply = append(reply, ",cipher=rc4"...)
	}
	return reply, nil
}

func (d *digest) newDirection(secret, way string) direction {
	next := direction{signingKey: []byte(hash(secret + "Digest session key to " + way + " signing key magic constant"))}
	if d.chosen == Privacy {
		next.cipher, _ = rc4.NewCipher([]byte(hash(secret + "Digest H(A1) to " + way + " sealing key magic constant"))) // fails only on a key's length
	}
	return next
}

func (d *digest) answer(challenge []byte) ([]byte, error) {
	if d.proven = hmac.Equal(challenge, []byte(d.proof)); !d.proven {
		return nil, errors.New("the server does not know the token's password")
	}
	return nil, nil
}

func (d *digest) agreed() Protection {
	if !d.proven {
		return 0
	}
	return d.chosen
}

// A wrapped message is the plain one and its signature, both encrypted under Privacy, and then a trailer.
const signatureSize, trailerSize = 10, 6

// seal returns the signature and the trailer of the next message.
func (w *direction) seal(plain []byte) (signature, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, w.count)
	w.count++
	mac := hmac.New(md5.New, w.signingKey)
	mac.Write(trailer[2:])
	mac.Write(plain)
	return mac.Sum(nil)[:signatureSize], trailer
}

func (w *direction) crypt(data []byte) {
	if w.cipher != nil {
		w.cipher.XORKeyStream(data, data)
	}
}

func (d *digest) wrap(plain []byte) ([]byte, error) {
	signature, trailer := d.out.seal(plain)
	wrapped := slices.Concat(plain, signature, trailer)
	d.out.crypt(wrapped[:len(wrapped)-trailerSize])
	return wrapped, nil
}

func (d *digest) unwrap(wrapped []byte) ([]byte, error) {
	size := len(wrapped) - signatureSize - trailerSize
	if size < 0 {
		return nil, errDamaged
	}
	d.in.crypt(wrapped[:size+signatureSize])
	if signature, trailer := d.in.seal(wrapped[:size]); !hmac.Equal(wrapped[size:], append(signature, trailer...)) {
		return nil, errDamaged
	}
	return wrapped[:size], nil
}
