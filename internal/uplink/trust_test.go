package uplink

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/crypto"
	"brine/internal/uplink/mastertest"
	"brine/proto"
)

func pinText(chain ...proto.Fingerprint) string {
	var text strings.Builder
	for _, key := range chain {
		text.WriteString(key.String() + "\n")
	}
	return text.String()
}

func pinFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "pin")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConfigurationFromBeforeRotationsStillNamesTheMaster(t *testing.T) {
	for _, setting := range []string{"nothing", "master_finger", "join_token"} {
		t.Run(setting, func(t *testing.T) {
			master := mastertest.Start(t, time.Hour)
			config, first, second, third := configFor(t, master), master.Keyring()[0], mastertest.NewKey(t), mastertest.NewKey(t)
			var token crypto.JoinToken
			switch setting {
			case "master_finger":
				config.MasterFinger = first.Fingerprint().String()
			case "join_token":
				token = crypto.NewJoinToken(first.Fingerprint())
				config.JoinToken = token.Encode()
			}
			signsInWith := func(key *crypto.Identity) (stop func()) {
				t.Helper()
				_, stop = run(t, config)
				if got := mastertest.Next(t, master.Applicants); got.MasterKey != key.Fingerprint() || !bytes.Equal(got.Token, token.Secret) {
					t.Fatalf("signed in to %s with the token %x", got.MasterKey, got.Token)
				}
				return stop
			}
			pins := func(key *crypto.Identity) {
				t.Helper()
				if got, ok := mastertest.Next(t, master.Requests).Message.(*proto.Pinned); !ok || got.MasterKey != key.Fingerprint() {
					t.Fatalf("got %+v", got)
				}
			}

			// One rotation while the minion is attached, and one while it is away.
			stop := signsInWith(first)
			master.SetKeys(second, first)
			mastertest.Next(t, master.Links).Publish(proto.Encode(&proto.MasterKey{Fingerprint: second.Fingerprint()}))
			pins(second)
			stop()
			master.SetKeys(third, second)
			stop = signsInWith(second)
			pins(third)
			stop()
			master.SetKeys(third)
			signsInWith(third)
			if got, _ := os.ReadFile(config.PinFile); string(got) != pinText(third.Fingerprint(), second.Fingerprint(), first.Fingerprint()) {
				t.Errorf("the pin file holds\n%s", got)
			}
		})
	}
}

func TestWrongMasterHearsNothingAndTheErrorSaysWhatToDo(t *testing.T) {
	master, other := mastertest.Start(t, time.Hour), proto.Fingerprint{1}
	met := master.Keyring()[0].Fingerprint()
	for advice, change := range map[string]func(*Config){
		"put it in master_finger and": func(c *Config) { c.MasterFinger = other.String() },
		"set a token made there":      func(c *Config) { c.JoinToken = crypto.NewJoinToken(other).Encode() },
		"or delete": func(c *Config) {
			c.PinFile, c.JoinToken = pinFile(t, pinText(other)), crypto.NewJoinToken(met).Encode()
		},
		"restored from a backup": func(c *Config) { c.PinFile, c.MasterFinger = pinFile(t, pinText(other, met)), met.String() },
	} {
		config := configFor(t, master)
		change(&config)
		u := newUplink(t, config)
		_, err := u.signIn(t.Context())
		if wrong := new(*crypto.WrongMasterError); !errors.As(err, wrong) || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, without %q", err, advice)
		}
		if u.MasterKey() != other || len(master.Applicants) > 0 {
			t.Errorf("the minion trusts %s, and applied %d times", u.MasterKey(), len(master.Applicants))
		}
	}
}

func TestNewMasterFingerReplacesThePinAndKeepsTheOldTokenBack(t *testing.T) {
	master, old := mastertest.Start(t, time.Hour), proto.Fingerprint{1}
	config, key := configFor(t, master), master.Keyring()[0].Fingerprint()
	config.PinFile, config.MasterFinger, config.JoinToken = pinFile(t, pinText(old)), key.String(), crypto.NewJoinToken(old).Encode()
	run(t, config)
	if got, _ := os.ReadFile(config.PinFile); string(got) != pinText(key) || mastertest.Next(t, master.Applicants).Token != nil {
		t.Errorf("the token was sent, or the pin file holds\n%s", got)
	}
}

func TestNoMistakeMakesTheMinionTrustAnyMaster(t *testing.T) {
	good, zero := pinText(proto.Fingerprint{1}), proto.Fingerprint{}
	for _, content := range []string{"", good[:50], good + "x", pinText(zero), strings.Repeat(good, maxChain+1), good + strings.Repeat(" ", maxPinFile)} {
		if _, err := loadTrust(pinFile(t, content), "", ""); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("a pin file of %.200q gave %v", content, err)
		}
	}
	absent := filepath.Join(t.TempDir(), "pin")
	if _, err := loadTrust(absent, zero.String(), ""); err == nil {
		t.Error("a master_finger of zeros was taken")
	}
	if _, err := loadTrust(absent, "", crypto.NewJoinToken(zero).Encode()); err == nil {
		t.Error("a token for no master was taken")
	}
}

func TestFullChainDropsItsOldestKeyThatNoSettingNames(t *testing.T) {
	var chain []proto.Fingerprint
	for i := range maxChain {
		chain = append(chain, proto.Fingerprint{1, byte(i >> 8), byte(i)})
	}
	path, newest := pinFile(t, pinText(chain...)), proto.Fingerprint{2}
	trust, err := loadTrust(path, chain[maxChain-1].String(), crypto.NewJoinToken(chain[maxChain-2]).Encode())
	if err == nil {
		_, err = trust.pin(newest)
	}
	got, readErr := readPin(path)
	if want := slices.Concat([]proto.Fingerprint{newest}, chain[:maxChain-3], chain[maxChain-2:]); !slices.Equal(got, want) {
		t.Errorf("the chain has %d keys: %v, %v", len(got), err, readErr)
	}
}

func TestKeyThatCannotBeStoredIsNotBelieved(t *testing.T) {
	old := proto.Fingerprint{1}
	trust, err := loadTrust(pinFile(t, pinText(old)), "", "")
	if err != nil {
		t.Fatal(err)
	}
	trust.path = filepath.Join(trust.path, "under a file")
	if changed, err := trust.pin(proto.Fingerprint{2}); changed || err == nil || trust.key() != old {
		t.Errorf("got %t, %v, and %s is believed", changed, err, trust.key())
	}
}

func FuzzParsePin(f *testing.F) {
	f.Add([]byte(pinText(proto.Fingerprint{1}, proto.Fingerprint{2})))
	f.Add([]byte(pinText(proto.Fingerprint{})))
	f.Fuzz(func(t *testing.T, data []byte) {
		chain := parsePin(data)
		if chain != nil && len(chain) != len(bytes.Fields(data)) || slices.Contains(chain, proto.Fingerprint{}) ||
			!slices.Equal(parsePin([]byte(pinText(chain...))), chain) {
			t.Fatalf("got %v", chain)
		}
	})
}
