package secret

import "brine/internal/value"

// Hide returns a copy of data in which each secret that Find would return is replaced, however short it is.
func (k Keys) Hide(data value.Value) value.Value { return k.hide(data, false) }

// HideUnder is Hide for the value of a key.
func (k Keys) HideUnder(key string, item value.Value) value.Value {
	return k.hideUnder(key, item, false)
}

func (k Keys) hideUnder(key string, item value.Value, isSecret bool) value.Value {
	if namesLocation(key, item) {
		return item
	}
	return k.hide(item, isSecret || k.Names(key))
}

func (k Keys) hide(data value.Value, isSecret bool) value.Value {
	switch data := data.(type) {
	case *value.Map:
		shown := value.NewMap()
		for key, item := range data.All() {
			shown.Put(key, k.hideUnder(value.Str(key), item, isSecret))
		}
		return shown
	case *value.List:
		shown := value.NewList()
		for _, item := range data.Items {
			shown.Items = append(shown.Items, k.hide(item, isSecret))
		}
		return shown
	case value.Text, value.Bytes, value.Int, value.Float:
		if !isSwitch(textOf(data)) && len(k.find(nil, data, isSecret)) > 0 {
			return value.Text(Hidden)
		}
	}
	return data
}
