package target

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// pattern tests an id or a grain's value.
type pattern func(text string, budget *Budget) (bool, error)

// compiler prepares the value of a grain term, in which case does not count.
type compiler func(source string, budget *Budget) (pattern, *mistake)

func foldedGlob(source string, budget *Budget) (pattern, *mistake) {
	budget.charge(time.Duration(len(source)) * globByteCost)
	source = strings.ToLower(source)
	return func(text string, budget *Budget) (bool, error) { return budget.glob(source, strings.ToLower(text)) }, nil
}

func foldedRegexp(source string, budget *Budget) (pattern, *mistake) {
	return compileRegexp(source, regexp2.IgnoreCase, budget)
}

// compileIDRegexp lets the backtracking engine say what is valid, and the linear one match if it can.
func compileIDRegexp(source string, budget *Budget) (pattern, *mistake) {
	backtracking, wrong := compileRegexp(source, regexp2.None, budget)
	if wrong != nil {
		return nil, wrong
	}
	linear, size := linearRegexp(source)
	if linear == nil {
		return backtracking, nil
	}
	budget.charge(time.Duration(size) * regexpByteCost)
	return timed(func(id string) (bool, error) { return linear.MatchString(id), nil }), nil
}

// timed charges the budget after a match. A match that has finished keeps its result, so a pause of the machine
// during a call's only match does not fail the call.
func timed(match func(text string) (bool, error)) pattern {
	return func(text string, budget *Budget) (bool, error) {
		if err := budget.Err(); err != nil {
			return false, err
		}
		began := time.Now()
		matched, err := match(text)
		budget.charge(time.Since(began))
		return matched, err
	}
}

// compileRegexp anchors at the start only, as Python's re.match does.
func compileRegexp(source string, options regexp2.RegexOptions, budget *Budget) (pattern, *mistake) {
	began := time.Now()
	defer func() { budget.charge(max(time.Since(began), time.Duration(len(source))*regexpByteCost)) }()
	// RE2 mode adds Python's (?P<name>) and its \Z, and takes nothing away.
	options |= regexp2.RE2
	// Parsed alone first, since "a)|(b" would be valid inside the anchoring group.
	if _, err := regexp2.Compile(source, options); err != nil {
		return nil, regexpMistake(err)
	}
	if at := openLowerBound(source); at >= 0 {
		return nil, &mistake{at, "a repeat count has no lower bound", `write {0,n}, or \{ for a brace`}
	}
	compiled, err := regexp2.Compile(`\A(?:`+source+`)`, options)
	if err != nil {
		// Under (?x) a last comment runs to the end of the line.
		compiled, err = regexp2.Compile(`\A(?:`+source+"\n)", options)
	}
	if err != nil {
		return nil, regexpMistake(err)
	}
	compiled.MatchTimeout = RegexpTimeLimit
	return timed(func(text string) (bool, error) {
		matched, err := compiled.MatchString(text)
		if err != nil {
			return false, fmt.Errorf("the regular expression %s needs too much work (%w): "+
				"simplify it, above all any repeat inside a repeat", quote(source), err)
		}
		return matched, nil
	}), nil
}

// openLowerBound finds "{,", a repeat to Python that regexp2 takes for text.
func openLowerBound(source string) int {
	for at := 0; at < len(source); at += regexpAtomLength(source[at:]) {
		if strings.HasPrefix(source[at:], "{,") {
			return at
		}
	}
	return -1
}

// regexpAtomLength measures the escape, set or single byte that source starts
// with. A set that is not closed takes all the rest.
func regexpAtomLength(source string) int {
	switch source[0] {
	case '\\':
		return min(2, len(source))
	case '[':
		first := 1
		if strings.HasPrefix(source, "[^") {
			first = 2
		}
		for at := first; at < len(source); at++ {
			if source[at] == '\\' {
				at++
			} else if source[at] == ']' && at > first {
				return at + 1
			}
		}
		return len(source)
	default:
		return 1
	}
}

func regexpMistake(err error) *mistake {
	reason := err.Error()
	if parsing, ok := errors.AsType[*syntax.Error](err); ok {
		// Without the copy of the whole expression that its Error adds.
		reason = parsing.Code.String()
		if len(parsing.Args) > 0 {
			reason = fmt.Sprintf(reason, parsing.Args...)
		}
	}
	return &mistake{
		cause: fmt.Sprintf("the regular expression is not valid (%.100s)", printable(reason)),
		fix:   `write .* for any text, and \ before a character that should stand for itself`,
	}
}
