package function

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
)

// Format narrows a Type to the values that have a certain form.
type Format string

// The formats, which are those of the types Mode, Path, Source, Sources and time.Duration.
const (
	FormatMode    Format = "mode"
	FormatPath    Format = "path"
	FormatSource  Format = "source"
	FormatSources Format = "sources"
	FormatSeconds Format = "seconds"
)

// maxSeconds is 100 years, which a time.Duration can hold.
const maxSeconds = 100 * 365 * 24 * 60 * 60

// Rules say which values of its type a parameter takes. They are data, so that lint can apply them without a minion.
type Rules struct {
	Format Format `json:"format,omitempty"`
	// OneOf has the words that are allowed. With a Format, they are allowed besides.
	OneOf []string `json:"one_of,omitempty"`
	Min   *float64 `json:"min,omitempty"`
	Max   *float64 `json:"max,omitempty"`
	// Exclusive names a group of parameters, of which a call may give only one.
	Exclusive string `json:"exclusive,omitempty"`
}

// check returns an error that reads on from the parameter's name.
func (r *Rules) check(given value.Value) error {
	if len(r.OneOf) > 0 {
		other := func(item value.Value) bool { return !slices.Contains(r.OneOf, value.AsText(item)) }
		switch {
		case !slices.ContainsFunc(value.Items(given), other):
			return nil
		case r.Format == "":
			return errors.New("must be " + alternatives(r.OneOf, "or"))
		}
	}
	if err := r.Format.check(given); err != nil && len(r.OneOf) > 0 {
		return fmt.Errorf("%w, or %s", err, alternatives(r.OneOf, "or"))
	} else if err != nil {
		return err
	}
	if number := asNumber(given); r.Min != nil && number < *r.Min || r.Max != nil && number > *r.Max {
		return errors.New("must be " + r.bounds())
	}
	return nil
}

// bounds describes Min and Max, or is empty.
func (r *Rules) bounds() string {
	number := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case r.Min != nil && r.Max != nil:
		return "from " + number(r.Min) + " to " + number(r.Max)
	case r.Min != nil:
		return "at least " + number(r.Min)
	case r.Max != nil:
		return "at most " + number(r.Max)
	default:
		return ""
	}
}

func (f Format) check(given value.Value) error {
	const source = "an absolute path, or a salt://, file://, http:// or https:// URL"
	switch f {
	case FormatMode:
		if text := value.AsText(given); text != "" && Mode(text).Bits() == nil {
			return errors.New("must be a mode in octal, such as 0644")
		}
	case FormatPath:
		if text := value.AsText(given); text != "" && !isAbsolute(text) && !strings.HasPrefix(text, "~") {
			return errors.New("must be an absolute path")
		}
	case FormatSource:
		if text := value.AsText(given); text != "" && !isSource(text) {
			return errors.New("must be " + source)
		}
	case FormatSources:
		if _, ok := ReadSources(given); !ok {
			return errors.New("must be " + source + "; or a list of those, where each may be URL: HASH")
		}
	case FormatSeconds:
		if seconds := asNumber(given); seconds < 0 || seconds > maxSeconds {
			return errors.New("must be a number of seconds, from 0 to 100 years")
		}
	}
	return nil
}

// isAbsolute takes the paths of every system, since lint does not know which will run a state.
func isAbsolute(path string) bool {
	hasDrive := len(path) > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
	return hasDrive || strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`)
}

func isSource(text string) bool {
	scheme, _, isURL := strings.Cut(text, "://")
	isWeb := strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
	return isURL && (scheme == "salt" || scheme == "file" || isWeb) || isAbsolute(text)
}

func asNumber(given value.Value) float64 {
	if whole, isWhole := given.(value.Int); isWhole {
		return float64(whole)
	}
	fraction, _ := given.(value.Float)
	return float64(fraction)
}

// checkGroups refuses a call that gives two parameters of one exclusive group.
func (b *binding) checkGroups() error {
	taken := map[string]bool{}
	for param := range b.spec.named {
		if param.Exclusive == "" || b.given[param.Name] == nil {
			continue
		}
		if taken[param.Exclusive] {
			return errors.New("give only one of " + alternatives(b.spec.group(param.Exclusive), "and"))
		}
		taken[param.Exclusive] = true
	}
	return nil
}

// group returns the names of the parameters in an exclusive group.
func (s *Spec) group(name string) (members []string) {
	for _, param := range slices.Concat(s.Params, s.Options) {
		if param.Exclusive == name {
			members = append(members, param.Name)
		}
	}
	return members
}

// alternatives joins words as in "a, b or c".
func alternatives(words []string, conjunction string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
