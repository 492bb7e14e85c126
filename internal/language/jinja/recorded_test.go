package jinja_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"brine/internal/language/jinja"
	"brine/internal/language/jinja/python"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

// recorded is a template and what Jinja2 made of it. Expected is nil if it failed.
type recorded struct {
	Name, Template string
	Context        json.RawMessage
	Files          map[string]string
	Syntax         jinja.Syntax
	Expected       *string
}

func readCases(t testing.TB, file string) []recorded {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var document struct {
		Context json.RawMessage
		Files   map[string]string
		Cases   []recorded
	}
	if err := json.Unmarshal(data, &document); err != nil || len(document.Cases) == 0 {
		t.Fatalf("%s has no cases: %v", file, err)
	}
	for i := range document.Cases {
		if c := &document.Cases[i]; c.Context == nil {
			c.Context, c.Files = document.Context, document.Files
		}
	}
	return document.Cases
}

func withFiles(files map[string]string) *jinja.Environment {
	return &jinja.Environment{Load: func(_ context.Context, name, _ string) (*jinja.Template, error) {
		source, found := files[name]
		if !found {
			return nil, fs.ErrNotExist
		}
		return jinja.Parse(name, source, jinja.Syntax{})
	}}
}

func render(ctx context.Context, env *jinja.Environment, source string, variables *value.Map) (jinja.Output, error) {
	template, err := jinja.Parse("main", source, jinja.Syntax{})
	if err != nil {
		return jinja.Output{}, err
	}
	return env.Render(ctx, template, variables)
}

// members is an Object that has the entries of a map.
type members struct{ *value.Map }

func (m members) Member(name string) (value.Value, bool) { return m.Get(name) }

// saltOver returns the global that the cases of the category "host" need.
func saltOver(variables *value.Map) value.Value {
	get := jinja.Func(func(_ context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		fallback, _ := keywords.Get("default")
		if len(args) > 1 {
			fallback = args[1]
		}
		found, _ := variables.Get("pillar")
		for key := range strings.SplitSeq(value.Str(args[0]), ":") {
			entries, _ := found.(*value.Map)
			if found, _ = entries.Get(key); found == nil {
				return fallback, nil
			}
		}
		if merge, _ := keywords.Get("merge"); value.Truthy(merge) {
			return jinja.Dict(context.Background(), []value.Value{fallback}, found.(*value.Map))
		}
		return found, nil
	})
	return members{value.NewMap().Set("pillar.get", get).Set("pillar", members{value.NewMap().Set("get", get)})}
}

func (c recorded) render(t *testing.T) (jinja.Output, error) {
	template, err := jinja.Parse("main", c.Template, c.Syntax)
	if err != nil {
		return jinja.Output{}, err
	}
	variables, env := valuetest.JSON(t, string(c.Context)).(*value.Map), withFiles(c.Files)
	env.Globals = value.NewMap().Set("salt", saltOver(variables))
	return env.Render(t.Context(), template, variables)
}

func isInternal(err error) bool {
	return err != nil && strings.Contains(err.Error(), python.ErrInternal.Error())
}

func TestRendersAsJinja2Does(t *testing.T) {
	for _, file := range []string{"jinja.json", "language.json"} {
		for _, c := range readCases(t, file) {
			output, err := c.render(t)
			switch _, located := errors.AsType[*jinja.Error](err); {
			case c.Expected == nil && (!located || isInternal(err)):
				t.Errorf("%q gave %q, %v; want a fault", c.Template, output.Text, err)
			case c.Expected != nil && (err != nil || output.Text != *c.Expected):
				t.Errorf("%q %+v\n gave %q, %v\n want %q", c.Template, c.Syntax, output.Text, err, *c.Expected)
			}
		}
	}
}
