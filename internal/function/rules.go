package function

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
)

// Rules say which values of its type a parameter takes. They are data, so that lint can apply them without a minion.
type Rules struct {
	Format Format `json:"format,omitempty"`
	// OneOf has the words that are allowed. With a Format, they are allowed besides.
	OneOf []string `json:"one_of,omitempty"`
	// AnyCase has OneOf ignore case.
	AnyCase bool     `json:"any_case,omitempty"`
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
	// Exclusive names a group of parameters, of which a call may give only one.
	Exclusive string `json:"exclusive,omitempty"`
	// EvenEmpty has False, 0 and an empty value count for Exclusive, where they mean something.
	EvenEmpty bool `json:"even_empty,omitempty"`
	// RequiredUnless makes the parameter required, unless one of these has a value that is not False or empty.
	RequiredUnless []string `json:"required_unless,omitempty"`
	// When is for a parameter that is sometimes ignored. Its value is checked only if
	// one of these parameters is given, and none of those that are written with a ! in front.
	When []string `json:"when,omitempty"`
}

// check returns an error that reads on from the parameter's name.
func (r *Rules) check(given value.Value) error {
	if len(r.OneOf) > 0 {
		other := func(item value.Value) bool {
			text := value.AsText(item)
			return !slices.ContainsFunc(r.OneOf, func(word string) bool {
				return word == text || r.AnyCase && strings.EqualFold(word, text)
			})
		}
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
	numbers := []float64{asNumber(given)}
	if r.Format == FormatCronField {
		numbers = cronNumbers(value.AsText(given))
	}
	for _, number := range numbers {
		if r.Min != nil && number < *r.Min || r.Max != nil && number > *r.Max {
			return errors.New("must be " + r.bounds())
		}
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

func asNumber(given value.Value) float64 {
	if whole, isWhole := given.(value.Int); isWhole {
		return float64(whole)
	}
	fraction, _ := given.(value.Float)
	return float64(fraction)
}

// checkTogether applies the rules that concern several parameters.
func (b *binding) checkTogether() error {
	taken := map[string]bool{}
	for param := range b.spec.named {
		given := b.given[param.Name]
		if given == nil {
			if len(param.RequiredUnless) > 0 && !slices.ContainsFunc(param.RequiredUnless, b.isSet) {
				return errors.New("give " + alternatives(append([]string{param.Name}, param.RequiredUnless...), "or"))
			}
			continue
		}
		if b.holds(param.When) {
			if err := param.check(given); err != nil {
				return fmt.Errorf("%s %w", param.Name, err)
			}
		}
		if param.Exclusive == "" || !param.EvenEmpty && !value.Truthy(given) {
			continue
		}
		if taken[param.Exclusive] {
			return errors.New("give only one of " + alternatives(b.spec.group(param.Exclusive), "and"))
		}
		taken[param.Exclusive] = true
	}
	return nil
}

// isSet reports whether a parameter was given a value that is not False, 0 or empty.
func (b *binding) isSet(name string) bool { return b.given[name] != nil && value.Truthy(b.given[name]) }

// holds reports whether the call meets the conditions of Rules.When. It is false if there are none.
func (b *binding) holds(conditions []string) (found bool) {
	for _, condition := range conditions {
		if name, isNegated := strings.CutPrefix(condition, "!"); isNegated && b.isSet(name) {
			return false
		}
		found = found || b.given[condition] != nil && b.given[condition] != value.Bool(false)
	}
	return found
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
