package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"brine/internal/suggest"
)

const (
	// A name of longName letters or more may differ by two edits from what was typed, and a shorter one by one.
	longName = 12
	// A word of at least shortestStem letters matches longer ones that start with it: finger matches fingerprint.
	shortestStem = 4
)

// isNearMiss reports whether typed is name with a typo, in another style such as camelCase,
// or with its words inflected or reordered.
func isNearMiss(typed, name string) bool {
	if len(typed) > suggest.MaxWord {
		return false
	}
	typedWords, words := wordsOf(typed), wordsOf(name)
	left, right := strings.Join(typedWords, ""), strings.Join(words, "")
	if _, near := suggest.Nearest(left, []string{right}); near {
		distance := levenshtein.ComputeDistance(left, right)
		if distance <= 1 || distance == 2 && (len(right) >= longName || sameLetters(left, right)) {
			return true
		}
	}
	return len(words) > 1 && sameWords(typedWords, words)
}

func isAlias(typed string, aliases []string) bool {
	words := wordsOf(typed)
	return slices.ContainsFunc(aliases, func(alias string) bool {
		return strings.Join(words, "") == strings.ReplaceAll(alias, "_", "") ||
			len(words) > 1 && sameWords(words, wordsOf(alias))
	})
}

// wordsOf splits snake_case, kebab-case, camelCase and dotted names alike.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, char := range name {
		if unicode.IsUpper(char) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(char))
		last = char
	}
	return strings.FieldsFunc(spaced.String(), func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char)
	})
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}

func sameWords(typed, words []string) bool {
	left := slices.Clone(typed)
	for _, word := range words {
		at := slices.IndexFunc(left, func(other string) bool { return sharesStem(word, other) })
		if at < 0 {
			return false
		}
		left = slices.Delete(left, at, at+1)
	}
	return len(left) == 0 || slices.Equal(left, []string{"print"})
}

func sharesStem(a, b string) bool {
	return a == b || min(len(a), len(b)) >= shortestStem && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// cutRunOn handles a mistyped line such as "join_token=abc: d", whose value has become a part of the key.
// It returns the name, and a form for messages that leaves out the rest, which may be a secret.
func cutRunOn(key string) (name, shown string) {
	if end := strings.IndexAny(key, ":= \t"); end >= 0 {
		return key[:end], key[:end+1] + "..."
	}
	return key, key
}
