package jobs

import (
	"slices"

	"brine/internal/secret"
	"brine/internal/value"
)

// ShowsGrains reports whether a function answers with grains. The minion leaves the secrets among them in its answer.
func (c Call) ShowsGrains() bool { return c.startsWith("grains.") }

// WithoutSecretGrains returns a packed result as events and viewers get it. added is the setting secret_keys.
func (c Call) WithoutSecretGrains(packed []byte, added ...string) []byte {
	if !c.ShowsGrains() {
		return packed
	}
	returned, err := value.Unpack(packed)
	if err != nil {
		return packed
	}
	keys, asked := secret.Keys(added), ""
	// grains.get answers without the key, and grains.append may quote its value in a sentence.
	_, isMap := returned.(*value.Map)
	if at := slices.IndexFunc(c.Words, keys.Names); at >= 0 && (!isMap || c.Function == "grains.get") {
		asked = c.Words[at]
	}
	if packed, err = value.Pack(keys.HideUnder(asked, returned)); err != nil {
		return value.PackText(Hidden)
	}
	return packed
}
