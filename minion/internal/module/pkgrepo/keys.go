package pkgrepo

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/system/keyring"
	"brine/minion/internal/system/repos"
)

// planKey plans to give the entry's keyring the state's keys.
//
// Nothing can verify a key from a web address. To trust its server as seldom as possible, it is fetched only if the
// keyring is missing or refetch is set, which means that the entry or the address has changed.
func (p *planner) planKey(ctx context.Context, args *aptArgs, entry repos.Entry, refetch bool) error {
	ids, err := parseKeyIDs(args.KeyID.Value)
	if err != nil {
		return err
	}
	if given, err := args.checkKey(); err != nil || !given {
		return err
	}
	// signed-by may also hold fingerprints or several files. The key then goes among the trusted ones.
	ring := entry.Option("signed-by")
	if !path.IsAbs(ring) || strings.Contains(ring, ",") {
		if ring = ""; !args.AptKey.Value {
			return errors.New("with aptkey: False the key needs a file of its own; " +
				"add [signed-by=/etc/apt/keyrings/NAME.gpg] to the entry")
		}
	}
	held, err := p.apt.Keys(ctx, ring)
	if err != nil {
		return err
	}
	store := keyStore{apt: p.apt, ring: ring, held: held, appends: len(ids) > 0}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return slices.ContainsFunc(held, func(key keyring.Key) bool { return key.Has(id) })
	})
	switch remote := isRemote(args.KeyURL.Value); {
	case store.appends && len(ids) == 0, remote && !refetch && (ring == "" || len(held) > 0):
		return nil
	case store.appends || remote:
		// Planning does not contact the server.
		p.predicted.Set("key", value.Text("would be fetched"))
		p.steps = append(p.steps, func(ctx context.Context) (*value.Map, error) {
			keys, err := p.fetchKeys(ctx, args, ids)
			changes, save := store.update(keys)
			if err != nil || changes == nil {
				return nil, err
			}
			return changes, save(ctx)
		})
		return nil
	}
	keys, err := p.fetchKeys(ctx, args, nil)
	if errors.Is(err, fs.ErrNotExist) && path.IsAbs(strings.TrimPrefix(args.KeyURL.Value, "file://")) {
		p.predicted.Set("key", value.Text("would be read, if an earlier state makes its file"))
		p.unmet = err
		return nil
	}
	if changes, save := store.update(keys); changes != nil {
		p.add(changes, save)
	}
	return err
}

// keyStore is where an entry's keys go.
type keyStore struct {
	apt repos.Apt
	// ring is the entry's signed-by file, or "" for the keys that apt trusts for every repository.
	ring string
	held []keyring.Key
	// appends keeps the keys that ring already has.
	appends bool
}

// update returns the changes that storing the keys would make, and the function that does it.
// Both are nil if all the keys are there.
func (s keyStore) update(keys []keyring.Key) (changes *value.Map, save func(context.Context) error) {
	var missing []keyring.Key
	var fingerprints []string
	for _, key := range keys {
		if !slices.ContainsFunc(s.held, key.Equal) {
			missing, fingerprints = append(missing, key), append(fingerprints, key.Fingerprint)
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	if s.appends {
		keys = slices.Concat(s.held, keys)
	}
	return value.NewMap().Set("key", value.Text(strings.Join(fingerprints, ", "))), func(ctx context.Context) error {
		if s.ring == "" {
			return s.apt.Trust(ctx, missing)
		}
		return s.apt.SetKeys(ctx, s.ring, keys)
	}
}

func (p *planner) planDistrust(ctx context.Context, ids []string) error {
	trusted, err := p.apt.Keys(ctx, "")
	if slices.ContainsFunc(trusted, func(key keyring.Key) bool { return slices.ContainsFunc(ids, key.Is) }) {
		changes := value.NewMap().Set("keyid", value.Text(strings.Join(ids, ", ")))
		p.add(changes, func(ctx context.Context) error { return p.apt.Distrust(ctx, ids) })
	}
	return err
}
