// Package key has the key.* functions, which show fingerprints.
package key

import (
	"context"
	"errors"
	"io/fs"

	"brine/internal/function"
	"brine/internal/platform/keyfile"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/proto"
)

// Functions returns the module's functions, for the minion whose key is in keyFile.
func Functions(keyFile string, masterKey func() (proto.Fingerprint, error)) []registry.Function {
	return []registry.Function{
		{
			Spec: function.Spec{Name: "key.finger", Help: "Return the fingerprint of this minion's key.", Traits: function.ReadOnly},
			Run: func(context.Context, *registry.Call) (value.Value, error) {
				ring, err := keyfile.Load(keyFile)
				if errors.Is(err, fs.ErrNotExist) {
					return nil, errors.New("this minion has no key yet: it makes one when it first starts")
				}
				if err != nil {
					return nil, err
				}
				return value.Text(ring[0].Fingerprint().String()), nil
			},
		},
		{
			Spec: function.Spec{Name: "key.finger_master", Help: "Return the fingerprint of the master's key that this minion trusts.", Traits: function.ReadOnly},
			Run: func(context.Context, *registry.Call) (value.Value, error) {
				key, err := masterKey()
				if err == nil && key.IsZero() {
					err = errors.New("this minion has not met a master yet")
				}
				return value.Text(key.String()), err
			},
		},
	}
}
