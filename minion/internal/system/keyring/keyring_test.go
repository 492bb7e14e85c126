package keyring

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
)

// The files and the fingerprints are gpg's.
const (
	first       = "ECD983559B5440D94AF3D7DCF811FA7ECE8D56D6"
	firstSubkey = "3F0F578836752E11EE446EDD663779F092CD4861"
	second      = "96B801D5E921E7016F46C4CE546E0F6250FC221D"
)

func read(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../module/pkgrepo/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestKeysAreSplitAndJoined(t *testing.T) {
	armoured, binary := string(read(t, "first.asc")), read(t, "second.gpg")
	one, err := Parse([]byte("\ufeff<pre>\r\n" + strings.ReplaceAll(armoured, "\n", "\r\n") + "</pre>"))
	if err != nil || len(one) != 1 {
		t.Fatal(one, err)
	}
	if want := strings.Replace(armoured, "Comment: a test key\n", "", 1); Armor(one) != want {
		t.Errorf("got:\n%swant:\n%s", Armor(one), want)
	}
	both, err := Parse(append(Join(one), binary...))
	if err != nil || len(both) != 2 || both[0].Fingerprint != first || both[1].Fingerprint != second ||
		!bytes.Equal(Join(both[1:]), binary) {
		t.Fatal(both, err)
	}
	if key := both[0]; !key.Is(first[24:]) || key.Is(firstSubkey) || !key.Has(firstSubkey) || key.Has(second) {
		t.Errorf("%v goes by the wrong ids", key)
	}
	if blocks, err := Parse([]byte(armoured + Armor(both[1:]))); err != nil ||
		!slices.EqualFunc(blocks, both, Key.Equal) {
		t.Errorf("two blocks gave %d keys, %v", len(blocks), err)
	}
}

func TestUntidyArmorIsRead(t *testing.T) {
	armoured := string(read(t, "first.asc"))
	_, body, _ := strings.Cut(armoured, "\n\n")
	for name, text := range map[string]string{
		"no blank line": armorBegin + "\n" + body,
		"long lines":    armorBegin + "\n\n" + strings.Replace(body, "\n", "", 5),
		"indented":      strings.ReplaceAll(armoured, "\n", "\n    "),
		"no checksum":   armoured[:strings.LastIndex(armoured, "\n=")] + "\n" + armorEnd,
	} {
		if keys, err := Parse([]byte(text)); err != nil || len(keys) != 1 || keys[0].Fingerprint != first {
			t.Errorf("%s: got %d keys, %v", name, len(keys), err)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	armoured, binary := string(read(t, "first.asc")), string(read(t, "second.gpg"))
	for data, want := range map[string]string{
		"": "not an OpenPGP", "<html>404</html>": "not an OpenPGP", armoured[:200]: "not an OpenPGP",
		binary[:len(binary)-1]: "not an OpenPGP", "\x99\xff": "not an OpenPGP", "\x94\x01\x04": "secret key",
	} {
		if _, err := Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", data, err, want)
		}
	}
}

func TestEachFormOfLength(t *testing.T) {
	body := strings.Repeat("\x04", 200)
	var fingerprints []string
	for _, header := range []string{"\x98\xc8", "\x99\x00\xc8", "\x9a\x00\x00\x00\xc8", "\xc6\xc0\x08",
		"\xc6\xff\x00\x00\x00\xc8"} {
		keys, err := Parse([]byte(header + body))
		if err != nil {
			t.Fatalf("%q: %v", header, err)
		}
		fingerprints = append(fingerprints, keys[0].Fingerprint)
	}
	if len(slices.Compact(fingerprints)) != 1 {
		t.Errorf("one key has the fingerprints %q", fingerprints)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(read(f, "first.asc"))
	f.Add(read(f, "second.gpg"))
	f.Fuzz(func(t *testing.T, data []byte) {
		keys, err := Parse(data)
		if again, _ := Parse([]byte(Armor(keys))); err == nil && !slices.EqualFunc(keys, again, Key.Equal) {
			t.Errorf("%q changed in its armour", data)
		}
	})
}
