package extension

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/extfile"
	"brine/internal/function"
	"brine/internal/value"
)

// contract is the version of what docs/reference/extensions.md promises.
const contract = 1

const maxName = 64

// description is what an extension answers to `describe`.
type description struct {
	Contract int `json:"contract"`
	// Environment asks for the arguments as variables too.
	Environment bool                  `json:"environment"`
	Functions   map[string]*described `json:"functions"`
}

type described struct {
	Help   string      `json:"help"`
	Params []parameter `json:"params"`
	// Uses names what the input has besides: grains, pillar or both.
	Uses []string `json:"uses"`
	// Output is json or text, and is for a module's functions. React is for states.
	Output string `json:"output"`
	React  bool   `json:"react"`

	params []function.Param
}

type parameter struct {
	Name     string          `json:"name"`
	Type     string          `json:"type"`
	Required bool            `json:"required"`
	Default  json.RawMessage `json:"default"`
	Help     string          `json:"help"`
}

// checkName allows only what is safe as a file's name, a variable's and an argument on every system.
func checkName(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	if name == "" || len(name) > maxName || !strings.Contains(letters, name[:1]) ||
		strings.Trim(name, letters+"0123456789_") != "" {
		return fmt.Errorf("%.80q is not a valid name: use up to %d of a-z, 0-9 and _, and start with a letter", name,
			maxName)
	}
	return nil
}

func parseDescription(kind extfile.Kind, text []byte) (*description, error) {
	var version struct {
		Contract int `json:"contract"`
	}
	if err := json.Unmarshal(text, &version); err != nil {
		return nil, fmt.Errorf("its description is not a JSON object: %w", err)
	}
	if version.Contract != contract {
		return nil, fmt.Errorf(`its description must have "contract": %d, the only version that this minion knows`,
			contract)
	}
	var d description
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&d); err != nil {
		return nil, fmt.Errorf("its description: %w", err)
	}
	if (kind == extfile.Grains) != (len(d.Functions) == 0) {
		return nil, errors.New(`a description has "functions" in _modules and _states, and none in _grains`)
	}
	for name, each := range d.Functions {
		if err := checkName(name); err != nil {
			return nil, err
		}
		if err := each.prepare(kind); err != nil {
			return nil, fmt.Errorf("the description of %s: %w", name, err)
		}
	}
	return &d, nil
}

func (d *described) prepare(kind extfile.Kind) error {
	switch {
	case d == nil:
		return errors.New("it must be an object")
	case slices.ContainsFunc(d.Uses, func(what string) bool { return what != "grains" && what != "pillar" }):
		return errors.New(`"uses" may list grains and pillar`)
	case d.Output != "" && d.Output != "json" && (d.Output != "text" || kind != extfile.Modules):
		return errors.New(`"output" is json or, in _modules, text`)
	case d.React && kind != extfile.States:
		return errors.New(`"react" is for _states`)
	}
	for _, written := range d.Params {
		param, err := written.convert()
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(d.params, func(other function.Param) bool { return other.Name == param.Name }):
			return fmt.Errorf("there are two parameters %s", param.Name)
		case kind == extfile.States && isEngines(param.Name):
			return fmt.Errorf("every state has the argument %s, so it cannot be a parameter", param.Name)
		}
		d.params = append(d.params, param)
	}
	if kind == extfile.States {
		d.params = slices.Insert(d.params, 0, function.Param{Name: "name", Required: true, Help: "The state's name."})
	}
	return nil
}

// isEngines reports whether every state has this argument. The engine handles those, and would stop doing so for a
// state that declared one.
func isEngines(name string) bool {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "_in"), "_any"), "_all")
	const common = "name names test order require watch prereq onchanges onfail listen use onlyif unless creates " +
		"check_cmd retry failhard onfail_stop reload_modules reload_grains reload_pillar saltenv fire_event " +
		"parallel state fun"
	return slices.Contains(strings.Fields(common), name)
}

func (p parameter) convert() (function.Param, error) {
	param := function.Param{Name: p.Name, Required: p.Required, Help: p.Help}
	if err := checkName(p.Name); err != nil {
		return param, err
	}
	var known bool
	param.Type, known = map[string]function.Type{
		"": function.Text, "text": function.Text, "integer": function.Int, "number": function.Number,
		"boolean": function.Bool, "list": function.List, "map": function.Map, "any": function.Any,
	}[p.Type]
	if !known {
		return param, fmt.Errorf("the type of %s must be text, integer, number, boolean, list, map or any", p.Name)
	}
	if p.Default == nil || string(p.Default) == "null" {
		return param, nil
	}
	given, err := value.ParseJSON(p.Default)
	if err == nil {
		var args function.Args
		spec := function.Spec{Name: "default", Params: []function.Param{param}}
		if args, err = spec.BindValues([]value.Value{given}, nil); err == nil {
			param.Default, _ = args.Named().Get(p.Name)
			return param, nil
		}
	}
	return param, fmt.Errorf("the default of %s is not of its type, %s", p.Name, param.Type)
}
