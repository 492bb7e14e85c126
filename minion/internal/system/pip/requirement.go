package pip

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"brine/internal/secret"
)

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

// Requirement is one thing to install: a name with optional version clauses, a URL, or a path.
type Requirement struct {
	// text is what pip gets.
	text string
	// name is canonical. It is empty for a URL or a path that does not say what it holds.
	name    string
	clauses []clause
	// direct marks a URL or a path.
	direct bool
}

// canonical normalizes a package's name, so that My_Tool and my.tool compare equal.
func canonical(name string) string {
	isSeparator := func(char rune) bool { return strings.ContainsRune("-_.", char) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
}

func cutName(text string) (name, rest string) {
	rest = strings.TrimLeft(text, nameCharacters)
	name = canonical(text[:len(text)-len(rest)])
	if rest = strings.TrimSpace(rest); strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "]")
	}
	return name, strings.TrimSpace(rest)
}

// ParseRequirement reads a requirement as pip takes it on its command line.
func ParseRequirement(text string) (Requirement, error) {
	text = strings.TrimSpace(text)
	r := Requirement{text: text}
	if text == "" || text[0] == '-' {
		return r, fmt.Errorf("%.80q is not a package: give pip's options as extra_args", secret.RedactURLs(text))
	}
	name, rest := cutName(text)
	location, fragment, _ := strings.Cut(text, "#")
	_, egg, hasEgg := strings.Cut(fragment, "egg=")
	wheel := strings.Split(path.Base(location), "-")
	isArchive := slices.Contains([]string{".gz", ".tgz", ".zip", ".bz2", ".xz"}, path.Ext(location))

	r.direct = true
	switch {
	case strings.HasSuffix(location, ".whl") && len(wheel) >= 5 && !strings.Contains(wheel[0], "@"):
		r.name, r.clauses = canonical(wheel[0]), []clause{{"==", strings.ReplaceAll(wheel[1], "%2B", "+")}}
	case strings.HasPrefix(rest, "@") && strings.Contains(rest, "://"):
		r.name = name
	case hasEgg:
		r.name, _ = cutName(egg)
	case name == "" || isArchive || strings.ContainsAny(text, `/\`):
	default:
		r.name, r.direct = name, false
		return r, r.parseClauses(rest)
	}
	return r, nil
}

// parseClauses reads ">=1, <2". A marker, after a semicolon, is left to pip.
func (r *Requirement) parseClauses(text string) error {
	text, _, _ = strings.Cut(text, ";")
	for part := range strings.SplitSeq(strings.Trim(text, "() "), ",") {
		part = strings.TrimSpace(part)
		version := strings.TrimLeft(part, "<>=!~")
		c := clause{part[:len(part)-len(version)], strings.TrimSpace(version)}
		switch {
		case part == "":
		case c.version == "" || !slices.Contains([]string{"==", "===", "!=", "~=", "<", "<=", ">", ">="}, c.operator):
			return fmt.Errorf("%.80q is not a requirement: write NAME, NAME==1.2 or NAME>=1,<2", r.text)
		default:
			r.clauses = append(r.clauses, c)
		}
	}
	return nil
}

func (r Requirement) allows(version string) bool {
	return !slices.ContainsFunc(r.clauses, func(c clause) bool { return !c.allows(version) })
}

// parseRequirementsFile returns a file's requirements. plain is false if it also has other lines, such as options.
func parseRequirementsFile(text string) (list []Requirement, plain bool) {
	plain = true
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\t", " ", "\ufeff", "").Replace(text)
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(" "+line, " #")
		line, _, _ = strings.Cut(line, " --hash")
		if strings.TrimSpace(line) == "" {
			continue
		}
		if r, err := ParseRequirement(line); err == nil {
			list = append(list, r)
		} else {
			plain = false
		}
	}
	return list, plain
}
