package shell

import (
	"errors"
	"strings"
)

// quote makes text one word to a Unix shell, and to SplitWords.
func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// SplitWords splits a command as Python's shlex.split does: by white space,
// quotes and backslashes, with no other character special, not even "#".
func SplitWords(text string) (words []string, err error) {
	var (
		word    []byte
		started bool
		open    byte
	)
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case open == 0 && strings.IndexByte(" \t\r\n", char) >= 0:
			if started {
				words = append(words, string(word))
			}
			word, started = word[:0], false
			continue
		case open == 0 && (char == '\'' || char == '"'):
			open = char
		case open != 0 && char == open:
			open = 0
		case char == '\\' && open != '\'':
			if i++; i == len(text) {
				return nil, errors.New("the command ends in a backslash; double it")
			}
			if open == '"' && text[i] != '"' && text[i] != '\\' {
				word = append(word, '\\')
			}
			word = append(word, text[i])
		default:
			word = append(word, char)
		}
		started = true
	}
	if open != 0 {
		return nil, errors.New("the command has a " + string(open) + " that is never closed")
	}
	if started {
		words = append(words, string(word))
	}
	return words, nil
}
