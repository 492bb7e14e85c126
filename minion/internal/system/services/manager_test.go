package services

import (
	"strings"
	"testing"
)

func TestAScopeMustSuitItsManager(t *testing.T) {
	for _, scope := range []Scope{{Root: "relative"}, {Jail: "-v"}} {
		if scope.check(true, true) == nil {
			t.Errorf("%+v was accepted", scope)
		}
	}
	for _, scope := range []Scope{{Root: "/mnt"}, {Jail: "web"}} {
		if scope.check(false, false) == nil || scope.check(true, true) != nil {
			t.Errorf("%+v must suit only the manager that has it", scope)
		}
	}
}

func FuzzParseName(f *testing.F) {
	f.Add("getty@tty1.service")
	f.Add("-x")
	f.Fuzz(func(t *testing.T, text string) {
		if name, err := ParseName(text); err == nil && (name.String() != text || text[0] == '-' ||
			strings.ContainsAny(text, "/\x00\n*?[")) {
			t.Errorf("%q was accepted as %q", text, name)
		}
	})
}
