package pip

import (
	"fmt"
	"strings"
	"testing"
)

func TestRequirements(t *testing.T) {
	for text, want := range map[string]string{
		"Zope.Interface": "zope-interface []",
		"django[bcrypt] >= 1.6, <1.7 ; os_name == 'nt'":  "django [{>= 1.6} {< 1.7}]",
		"git+https://example.test/a.git@v1#egg=My_Tool":  "my-tool []",
		"tool @ https://example.test/a.zip":              "tool []",
		"/srv/my_tool-1.2-py3-none-any.whl":              "my-tool [{== 1.2}]",
		"git+https://example.test/a.git":                 " []",
		"git+ssh://git@example.test/a.git":               " []",
		"tool-1.0.tar.gz":                                " []",
		".":                                              " []",
		"django=1.6":                                     "error",
		"two words":                                      "error",
		"--index-url=https://example.test/simple django": "error",
	} {
		r, err := ParseRequirement(text)
		got := fmt.Sprintf("%s %v", r.name, r.clauses)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestVersionOrder(t *testing.T) {
	ascending := strings.Fields("0.9 1.0.dev1 1.0a1.dev1 1.0a1 1.0b2 1.0b2.post1 1.0rc1 " +
		"1.0 1.0.post1.dev1 1.0-1 1.0.post2 1.0.1 1.2 1.10 1!0.1")
	for i, text := range ascending[1:] {
		lower, _ := parseVersion(ascending[i])
		if higher, ok := parseVersion(text); !ok || lower.compare(higher) >= 0 {
			t.Errorf("%s is not above %s", text, ascending[i])
		}
	}
}

func TestClauses(t *testing.T) {
	for _, c := range []struct{ clause, allowed, refused string }{
		{"==1.0", "1 1.0.0 1.0+local", "1.0.post1 1.0rc1 1.1"},
		{"==1.0+a", "1.0+a", "1.0 1.0+b"},
		{"==1.1.*", "1.1 1.1.9 1.1rc1", "1.10 1.2"},
		{"!=1.1.*", "1.10", "1.1.9"},
		{"~=1.4.2", "1.4.2 1.4.9", "1.4.1 1.5"},
		{"~=1.4", "1.9", "2.0"},
		{"<2", "1.9 1.9rc1", "2 2.0rc1"},
		{">1", "1.0.1", "1 1.0.post1 1+local"},
		{"===odd", "ODD", "1"},
	} {
		r, _ := ParseRequirement("x" + c.clause)
		for want, versions := range map[bool]string{true: c.allowed, false: c.refused} {
			for _, version := range strings.Fields(versions) {
				if r.allows(version) != want {
					t.Errorf("%s allows %s: %v", c.clause, version, !want)
				}
			}
		}
	}
}
