package crypto

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"reflect"
	"slices"
	"strings"
	"testing"

	"brine/proto"
)

func sameKeys(a, b Keyring) bool {
	return slices.EqualFunc(a, b, func(x, y *Identity) bool { return x.Public() == y.Public() })
}

func TestKeyringComesBackInOrder(t *testing.T) {
	ring := Keyring{must(NewIdentity()), must(NewIdentity())}
	data := must(ring.Marshal())
	for _, file := range [][]byte{data, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))} {
		if back, err := ParseKeyring(file); err != nil || !sameKeys(back, ring) {
			t.Errorf("got %d keys, %v", len(back), err)
		}
	}
}

// Skipping the newest key would quietly undo a rotation.
func TestKeyringWithAnyDamagedKeyIsRefused(t *testing.T) {
	key := string(must(Keyring{must(NewIdentity())}.Marshal()))
	signing := must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, 32))))
	for name, file := range map[string]string{
		"nothing":               "",
		"a key cut short":       key + key[:len(key)/2],
		"a damaged body":        strings.Replace(key, "MC4", "!!!", 1) + key,
		"a damaged first line":  key[3:] + key,
		"a key of another kind": key + string(pem.EncodeToMemory(&pem.Block{Type: privateKeyBlock, Bytes: signing})),
	} {
		if _, err := ParseKeyring([]byte(file)); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

func FuzzParseKeyring(f *testing.F) {
	f.Add(must(Keyring{must(NewIdentity()), must(NewIdentity())}.Marshal()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if ring, err := ParseKeyring(data); err == nil {
			if back, err := ParseKeyring(must(ring.Marshal())); err != nil || !sameKeys(back, ring) {
				t.Fatalf("%d keys came back as %d: %v", len(ring), len(back), err)
			}
		}
	})
}

func TestJoinTokenKeepsItsForm(t *testing.T) {
	token := JoinToken{Master: proto.Fingerprint{0xff}, Secret: append(make([]byte, 15), 1)}
	text := "brine1._w" + strings.Repeat("A", 61) + "B"
	if back, err := ParseJoinToken(" " + text + "\r\n"); token.Encode() != text || !reflect.DeepEqual(back, token) {
		t.Errorf("%s came back as %+v: %v", token.Encode(), back, err)
	}
}

func TestBadJoinTokenIsRefusedWithoutBeingQuoted(t *testing.T) {
	good := NewJoinToken(proto.Fingerprint{1}).Encode()
	forAnyMaster := NewJoinToken(proto.Fingerprint{}).Encode()
	for _, text := range []string{good[:len(good)-1], good + "AAAA", good[len(tokenPrefix):], good + "!", forAnyMaster} {
		if _, err := ParseJoinToken(text); err == nil || strings.Contains(err.Error(), text[len(text)-10:]) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzParseJoinToken(f *testing.F) {
	f.Add(NewJoinToken(proto.Fingerprint{1}).Encode())
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := ParseJoinToken(text); err == nil {
			if back, err := ParseJoinToken(token.Encode()); token.Master.IsZero() || !reflect.DeepEqual(back, token) {
				t.Fatalf("%+v came back as %+v: %v", token, back, err)
			}
		}
	})
}
