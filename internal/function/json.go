package function

import (
	"encoding/json"

	"brine/internal/value"
)

// literal is a value, or nil, as JSON.
type literal struct{ value *value.Value }

func (l literal) IsZero() bool { return *l.value == nil }

func (l literal) MarshalJSON() ([]byte, error) { return value.AppendJSON(nil, *l.value, -1), nil }

func (l *literal) UnmarshalJSON(data []byte) (err error) {
	*l.value, err = value.ParseJSON(data)
	return err
}

func (p *Param) asJSON() any {
	type fields Param
	return &struct {
		*fields
		Default literal `json:"default,omitzero"`
	}{(*fields)(p), literal{&p.Default}}
}

// MarshalJSON writes the parameter for the catalog.
func (p *Param) MarshalJSON() ([]byte, error) { return json.Marshal(p.asJSON()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Param) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, p.asJSON()) }

func (r *Refusal) asJSON() any {
	type fields Refusal
	return &struct {
		*fields
		Harmless literal `json:"harmless,omitzero"`
	}{(*fields)(r), literal{&r.Harmless}}
}

// MarshalJSON writes the refusal for the catalog.
func (r *Refusal) MarshalJSON() ([]byte, error) { return json.Marshal(r.asJSON()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Refusal) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, r.asJSON()) }
