package catalog

import (
	_ "embed"
	"encoding/json"
	"errors"

	"brine/internal/function"
	"brine/internal/statespec"
	"brine/internal/value"
)

//go:embed states.json
var states []byte

// state is a statespec.Spec without the help of its arguments.
type state struct {
	Name             string        `json:"name"`
	Arguments        []argument    `json:"arguments"`
	Keywords         *argument     `json:"keywords,omitempty"`
	TemplateKeywords bool          `json:"template_keywords,omitempty"`
	Unsupported      []unsupported `json:"unsupported,omitempty"`
}

type argument struct {
	Name     string        `json:"name"`
	Type     function.Type `json:"type,omitempty"`
	Required bool          `json:"required,omitempty"`
	Default  literal       `json:"default,omitzero"`
}

type unsupported struct {
	Name     string  `json:"name"`
	Harmless literal `json:"harmless,omitzero"`
	Instead  string  `json:"instead,omitempty"`
}

// literal is a value, or nil, as JSON.
type literal struct{ value.Value }

func (l literal) MarshalJSON() ([]byte, error) { return value.AppendJSON(nil, l.Value, -1), nil }

func (l *literal) UnmarshalJSON(data []byte) (err error) {
	l.Value, err = value.ParseJSON(data)
	return err
}

func argumentOf(param function.Param) argument {
	return argument{param.Name, param.Type, param.Required, literal{param.Default}}
}

func (a argument) param() function.Param {
	return function.Param{Name: a.Name, Type: a.Type, Required: a.Required, Default: a.Default.Value}
}

// EncodeStates returns what States reads, with a line for each function.
func EncodeStates(specs []*statespec.Spec) (encoded []byte, err error) {
	separator := "[\n"
	for _, spec := range specs {
		entry := state{Name: spec.Name, TemplateKeywords: spec.TemplateKeywords}
		for _, option := range spec.Options {
			entry.Arguments = append(entry.Arguments, argumentOf(option))
		}
		if spec.Keywords != nil {
			entry.Keywords = new(argumentOf(*spec.Keywords))
		}
		for _, other := range spec.Unsupported {
			entry.Unsupported = append(entry.Unsupported, unsupported{other.Name, literal{other.Harmless}, other.Instead})
		}
		line, lineErr := json.Marshal(entry)
		encoded, err, separator = append(append(encoded, separator...), line...), errors.Join(err, lineErr), ",\n"
	}
	return append(encoded, "\n]\n"...), err
}

// States returns the minion's state functions by name, with all that checking a state needs, and no help.
func States() (specs []*statespec.Spec, err error) {
	var entries []state
	err = json.Unmarshal(states, &entries)
	for _, entry := range entries {
		spec := &statespec.Spec{Spec: function.Spec{Name: entry.Name}, TemplateKeywords: entry.TemplateKeywords}
		for _, option := range entry.Arguments {
			spec.Options = append(spec.Options, option.param())
		}
		if entry.Keywords != nil {
			spec.Keywords = new(entry.Keywords.param())
		}
		for _, other := range entry.Unsupported {
			spec.Unsupported = append(spec.Unsupported, statespec.Unsupported{Name: other.Name, Harmless: other.Harmless.Value, Instead: other.Instead})
		}
		specs = append(specs, spec)
	}
	return specs, err
}
