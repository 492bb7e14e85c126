package keys

import (
	"strings"
	"unicode"

	"brine/internal/glob"
	"brine/jobs"
)

// NamesIDs reports whether each of a token's comma-separated globs has a literal letter or digit. A glob without one,
// such as * or [a-z]*, would let a host pick any free id, and get that id's pillar.
func NamesIDs(pattern string) bool {
	for each := range strings.SplitSeq(pattern, ",") {
		if !hasLiteral(each) {
			return false
		}
	}
	return true
}

func hasLiteral(pattern string) bool {
	for at := 0; at < len(pattern); at++ {
		switch char := rune(pattern[at]); {
		case char == '[':
			at += max(glob.SetLength(pattern[at:])-1, 0)
		case unicode.IsLetter(char) || unicode.IsDigit(char):
			return true
		}
	}
	return false
}

// TokenCovers reports whether a token with that pattern is good for an id.
func TokenCovers(pattern string, id jobs.MinionID) bool {
	for each := range strings.SplitSeq(pattern, ",") {
		if hasLiteral(each) && glob.Match(strings.TrimSpace(each), string(id)) {
			return true
		}
	}
	return false
}

// warnOfOpenTokens logs the stored tokens that admit nobody because they fail NamesIDs.
func (r *Registry) warnOfOpenTokens() {
	var names []string
	for _, token := range r.Tokens() {
		if !NamesIDs(token.Pattern) {
			names = append(names, TokenName(token))
		}
	}
	if len(names) > 0 {
		const shown = 10
		r.Log.Warn().Int("tokens", len(names)).Strs("some", names[:min(len(names), shown)]).
			Msg("join tokens for any id admit nobody: revoke them, and make new ones with `ctl key token --id GLOB`")
	}
}
