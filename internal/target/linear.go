package target

import (
	"regexp"
	"regexp/syntax"
)

// maxLinearSize bounds the program of a linear expression, and so its time on the longest id.
const maxLinearSize = 20_000

// linearRegexp compiles an expression for ids with the engine that never backtracks. It returns nil if the expression
// needs backtracking, as look-around and back references do. The two engines agree on ids, which are one line of
// ASCII, but can differ on other text.
func linearRegexp(source string) (compiled *regexp.Regexp, size int) {
	anchored := `\A(?:` + source + `)`
	parsed, err := syntax.Parse(anchored, syntax.Perl)
	if err != nil {
		return nil, 0
	}
	if size = programSize(parsed); size > maxLinearSize {
		return nil, 0
	}
	if compiled, err = regexp.Compile(anchored); err != nil {
		return nil, 0
	}
	return compiled, size
}

// programSize estimates the instructions of an expression, with its counted repeats written out.
func programSize(parsed *syntax.Regexp) int {
	size := 1 + len(parsed.Rune)
	for _, part := range parsed.Sub {
		size += programSize(part)
	}
	if parsed.Op == syntax.OpRepeat {
		size *= max(parsed.Min, parsed.Max, 1)
	}
	return size
}
