package jinja_test

import (
	"errors"
	"strings"
	"testing"

	"brine/internal/language/jinja"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func FuzzParse(f *testing.F) {
	for _, c := range readCases(f, "language.json") {
		f.Add(c.Template, c.Syntax.TrimBlocks, c.Syntax.LstripBlocks)
	}
	f.Fuzz(func(t *testing.T, source string, trim, lstrip bool) {
		template, err := jinja.Parse("main", source, jinja.Syntax{TrimBlocks: trim, LstripBlocks: lstrip})
		if err == nil {
			template.Uses()
			return
		}
		lines := 1 + strings.Count(source, "\n") + strings.Count(source, "\r")
		if located, ok := errors.AsType[*jinja.Error](err); !ok || isInternal(err) || located.Line < 1 ||
			located.Line > lines {
			t.Fatal(err)
		}
	})
}

func FuzzRender(f *testing.F) {
	cases := readCases(f, "language.json")
	for _, c := range cases {
		f.Add(c.Template)
	}
	env, variables := withFiles(cases[0].Files), valuetest.JSON(f, string(cases[0].Context)).(*value.Map)
	f.Fuzz(func(t *testing.T, source string) {
		if err := onSmallBudget(t.Context(), env, source, variables.Clone()); isInternal(err) {
			t.Fatal(err)
		}
	})
}
