// Package key has the key.* functions, which show fingerprints.
package key

import (
	"context"
	"errors"
	"io/fs"

	"brine/internal/function"
	"brine/internal/platform/keyfile"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/proto"
)

// Module returns the functions, for the minion whose key is in keyFile.
func Module(keyFile string, masterKey func() (proto.Fingerprint, error)) module.Module {
	const traits = function.ReadOnly | function.Harmless
	k := keys{keyFile, masterKey}
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "key.finger", Help: "Return the fingerprint of this minion's key.", Traits: traits,
		}, k.finger),
		function.Define(function.Spec{
			Name: "key.finger_master", Help: "Return the fingerprint of the master's key that this minion trusts.",
			Traits: traits,
		}, k.fingerMaster),
	}}
}

type keys struct {
	file   string
	master func() (proto.Fingerprint, error)
}

func (k keys) finger(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	ring, err := keyfile.Load(k.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("this minion has no key yet: it makes one when it first starts")
	}
	if err != nil {
		return nil, err
	}
	return value.Text(ring[0].Fingerprint().String()), nil
}

func (k keys) fingerMaster(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	key, err := k.master()
	if err == nil && key.IsZero() {
		err = errors.New("this minion has not met a master yet")
	}
	return value.Text(key.String()), err
}
