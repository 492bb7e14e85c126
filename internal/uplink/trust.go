package uplink

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"brine/crypto"
	"brine/internal/platform/atomicfile"
	"brine/proto"
)

const (
	// maxChain bounds the keys that the pin file remembers.
	maxChain = 1000
	// maxPinFile allows for maxChain lines, with any line ending.
	maxPinFile = 128 * maxChain
)

// trust decides which master key to trust. The pin file has one fingerprint on each line: first the trusted key, then
// the keys that it replaced by rotation. The old keys are kept so that a master_finger or join token from before a
// rotation still identifies this master.
type trust struct {
	path  string
	token *crypto.JoinToken
	// configured is master_finger.
	configured proto.Fingerprint

	mu    sync.Mutex
	chain []proto.Fingerprint
	saved bool
}

func loadTrust(path, masterFinger, joinToken string) (*trust, error) {
	t := &trust{path: path}
	var err error
	if masterFinger != "" {
		if t.configured, err = proto.ParseFingerprint(masterFinger); err != nil {
			return nil, fmt.Errorf("master_finger: %w", err)
		}
	}
	if joinToken != "" {
		token, err := crypto.ParseJoinToken(joinToken)
		if err != nil {
			return nil, fmt.Errorf("join_token: %w", err)
		}
		t.token = &token
	}
	if t.chain, err = readPin(path); err != nil {
		return nil, err
	}
	t.saved = len(t.chain) > 0
	switch {
	case !t.configured.IsZero() && !slices.Contains(t.chain, t.configured):
		t.chain, t.saved = []proto.Fingerprint{t.configured}, false
	case len(t.chain) == 0 && t.token != nil:
		t.chain = []proto.Fingerprint{t.token.Master}
	}
	return t, nil
}

func readPin(path string) ([]proto.Fingerprint, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPinFile+1))
	if err != nil {
		return nil, err
	}
	chain := parsePin(data)
	if len(chain) == 0 {
		// Going on would trust whichever master answers next.
		return nil, fmt.Errorf("%s is damaged: delete it, "+
			"and set master_finger to what `ctl key finger --of-master` prints", path)
	}
	return chain, nil
}

// parsePin returns nothing unless all of data is valid.
func parsePin(data []byte) (chain []proto.Fingerprint) {
	for line := range strings.FieldsSeq(string(data)) {
		key, err := proto.ParseFingerprint(line)
		if err != nil || len(chain) == maxChain || len(data) > maxPinFile {
			return nil
		}
		chain = append(chain, key)
	}
	return chain
}

// key returns the trusted key, or zero before the first contact.
func (t *trust) key() proto.Fingerprint {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.chain) == 0 {
		return proto.Fingerprint{}
	}
	return t.chain[0]
}

// secret returns the join token's secret, if the token is from the trusted master.
func (t *trust) secret() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.token == nil || !slices.Contains(t.chain, t.token.Master) {
		return nil
	}
	return t.token.Secret
}

// pin trusts key from now on, and reports whether that is a change. Call it only for an authenticated master.
func (t *trust) pin(key proto.Fingerprint) (changed bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changed = len(t.chain) == 0 || t.chain[0] != key
	if !changed && t.saved {
		return false, nil
	}
	chain := append([]proto.Fingerprint{key},
		slices.DeleteFunc(slices.Clone(t.chain), func(old proto.Fingerprint) bool { return old == key })...)
	// Drop the oldest keys, except those that the configuration names.
	for at := len(chain) - 1; len(chain) > maxChain; at-- {
		if chain[at] != t.configured && (t.token == nil || chain[at] != t.token.Master) {
			chain = slices.Delete(chain, at, at+1)
		}
	}
	var text strings.Builder
	for _, link := range chain {
		text.WriteString(link.String() + "\n")
	}
	if err := atomicfile.Write(t.path, []byte(text.String()), 0o600); err != nil {
		return false, fmt.Errorf("store the master's key: %w", err)
	}
	t.chain, t.saved = chain, true
	return changed, nil
}

// advise says what to do about a master with another key.
func (t *trust) advise(wrong *crypto.WrongMasterError) error {
	const check = "If the master's key was replaced on purpose, " +
		"confirm it there with `ctl key finger --of-master`, then "
	const otherwise = " and restart the minion. If not, another host is answering at this address"
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case slices.Contains(t.chain, wrong.Met):
		// Setting master_finger to that key would not help, since it resolves to the key that replaced it.
		return fmt.Errorf("%w, which replaced it. If the master was restored from a backup, "+
			"confirm its key there with "+
			"`ctl key finger --of-master`, then put it in master_finger, delete %s,%s", wrong, t.path, otherwise)
	case !t.configured.IsZero():
		return fmt.Errorf("%w. %sput it in master_finger%s", wrong, check, otherwise)
	case !t.saved:
		return fmt.Errorf("%w, from its join_token. %sset a token made there%s", wrong, check, otherwise)
	default:
		return fmt.Errorf("%w. %sset master_finger to it, or delete %s,%s", wrong, check, t.path, otherwise)
	}
}
