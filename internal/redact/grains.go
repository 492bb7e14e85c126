package redact

import (
	"slices"

	"brine/internal/function"
	"brine/internal/secret"
	"brine/internal/value"
	"brine/jobs"
)

// Grains returns a packed result as events and viewers get it. If the function shows grains, the minion has left the
// secret ones in its result, for the callers who may have them.
func Grains(spec *function.Spec, call jobs.Call, packed []byte, keys secret.Keys) []byte {
	if !spec.Is(function.ShowsGrains) {
		return packed
	}
	returned, err := value.Unpack(packed)
	if err != nil {
		return packed
	}
	// Some results lack the key that says they are secret: grains.get returns the bare value,
	// and grains.append may quote it in a sentence.
	_, isMap := returned.(*value.Map)
	isBare := !isMap || spec.Is(function.ReadOnly) && spec.Param("key") != nil
	asked := ""
	if at := slices.IndexFunc(call.Words, keys.Names); at >= 0 && isBare {
		asked = call.Words[at]
	}
	if packed, err = value.Pack(keys.HideUnder(asked, returned)); err != nil {
		return value.PackText(secret.Hidden)
	}
	return packed
}
