// Package keyring splits files of OpenPGP public keys (RFC 9580) into keys, and
// joins them again. It verifies no signature: the package manager does that.
//
// Armor is left to ProtonMail/go-crypto. Its packet reader is not used: that links every cipher, adds over a megabyte
// to the minion and allocates at start-up, and it refuses keys whose version or algorithm it does not know.
// Here a packet's content is never decoded, so any key passes through unchanged.
package keyring

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxSize bounds a file of keys. It is larger than all of Debian's archive keyrings together.
const MaxSize = 16 << 20

// The tags of packets.
const (
	secretKeyTag    = 5
	publicKeyTag    = 6
	secretSubkeyTag = 7
	// trustTag marks gpg's private notes, which differ between copies of one key.
	trustTag  = 12
	subkeyTag = 14
)

var errNoKey = errors.New("it is not an OpenPGP public key")

// Key is a primary key with its user ids, subkeys and signatures.
type Key struct {
	// Fingerprint is in upper-case hexadecimal.
	Fingerprint string
	Subkeys     []string
	packets     []byte
}

// Is reports whether id, in upper-case hexadecimal, names the primary key.
func (k Key) Is(id string) bool { return matches(k.Fingerprint, id) }

// Has reports whether id names the primary key or a subkey. Anyone can append someone
// else's subkey to a key, so use Is to check a key that is not yet trusted.
func (k Key) Has(id string) bool {
	return k.Is(id) || slices.ContainsFunc(k.Subkeys, func(subkey string) bool { return matches(subkey, id) })
}

// Equal reports whether two keys have the same packets.
func (k Key) Equal(other Key) bool { return bytes.Equal(k.packets, other.packets) }

// matches reports whether id abbreviates a fingerprint.
// An id is the end of a version 4 fingerprint, and the start of a later one.
func matches(fingerprint, id string) bool {
	if len(fingerprint) == 2*sha1.Size {
		return strings.HasSuffix(fingerprint, id)
	}
	return strings.HasPrefix(fingerprint, id)
}

// Parse reads a binary or armoured keyring. One without a key is an error.
func Parse(data []byte) ([]Key, error) {
	if len(data) > 0 && !startsWithKey(data[0]) {
		var err error
		if data, err = dearmor(string(data)); err != nil {
			return nil, err
		}
	}
	var keys []Key
	for len(data) > 0 {
		tag, body, rest, ok := cutPacket(data)
		switch {
		case tag == secretKeyTag || tag == secretSubkeyTag:
			return nil, errors.New("it holds a secret key, which must not be handed out; export the public one")
		case !ok || (tag != publicKeyTag && len(keys) == 0):
			return nil, errNoKey
		case tag == publicKeyTag:
			keys = append(keys, Key{Fingerprint: fingerprint(body)})
		case tag == subkeyTag:
			keys[len(keys)-1].Subkeys = append(keys[len(keys)-1].Subkeys, fingerprint(body))
		}
		if key := &keys[len(keys)-1]; tag != trustTag {
			key.packets = append(key.packets, data[:len(data)-len(rest)]...)
		}
		data = rest
	}
	if len(keys) == 0 {
		return nil, errNoKey
	}
	return keys, nil
}

// Join returns a binary keyring.
func Join(keys []Key) []byte {
	var data []byte
	for _, key := range keys {
		data = append(data, key.packets...)
	}
	return data
}

func tagOf(first byte) int {
	switch {
	case first&0x80 == 0:
		return 0
	case first&0x40 != 0:
		return int(first & 0x3f)
	default:
		return int(first >> 2 & 0x0f)
	}
}

func startsWithKey(first byte) bool {
	return tagOf(first) == publicKeyTag || tagOf(first) == secretKeyTag
}

// cutPacket refuses the partial and open-ended lengths, which keys never have.
func cutPacket(data []byte) (tag int, body, rest []byte, ok bool) {
	// A header that is cut short is padded with zeros, and then fails the check of the length below.
	var header [6]byte
	copy(header[:], data)
	var start, length uint64
	switch isNew, kind := header[0]&0x40 != 0, header[0]&3; {
	case isNew && header[1] < 192, !isNew && kind == 0:
		start, length = 2, uint64(header[1])
	case isNew && header[1] < 224:
		start, length = 3, uint64(binary.BigEndian.Uint16(header[1:]))-192<<8+192
	case isNew && header[1] == 255:
		start, length = 6, uint64(binary.BigEndian.Uint32(header[2:]))
	case !isNew && kind == 1:
		start, length = 3, uint64(binary.BigEndian.Uint16(header[1:]))
	case !isNew && kind == 2:
		start, length = 5, uint64(binary.BigEndian.Uint32(header[1:]))
	}
	if tag = tagOf(header[0]); tag == 0 || start == 0 || start+length > uint64(len(data)) {
		return 0, nil, nil, false
	}
	return tag, data[start : start+length], data[start+length:], true
}

func fingerprint(body []byte) string {
	if len(body) > 0 && body[0] > 4 {
		// Version 5 has the prefix 0x9a, and version 6 the next.
		prefix := binary.BigEndian.AppendUint32([]byte{0x95 + body[0]}, uint32(len(body)))
		return fmt.Sprintf("%X", sha256.Sum256(append(prefix, body...)))
	}
	prefix := binary.BigEndian.AppendUint16([]byte{0x99}, uint16(len(body)))
	return fmt.Sprintf("%X", sha1.Sum(append(prefix, body...)))
}
