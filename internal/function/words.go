package function

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// stray is a word of the form name=value whose name the function does not
// declare. It may be a value ("LANG=C ls"), a free keyword or a mistyped option.
type stray struct {
	name, word string
	// mistyped is set when a parameter has almost this name.
	mistyped bool
	// needed is set when a required parameter would be missing without this word.
	needed bool
}

// sortWords decides which words are keywords.
func (s *Spec) sortWords(arguments []argument) error {
	strays := make([]*stray, len(arguments))
	for i, arg := range arguments {
		switch name, word, isPair := cutName(arg.word); {
		case !isPair:
		case s.Param(name) != nil || s.namesRest(name) || s.Refusal(name) != nil:
			arguments[i] = argument{name: name, word: word}
		case !strings.HasPrefix(word, "="): // a==b is a comparison or a pinned version
			_, mistyped := s.nearest(name)
			strays[i] = &stray{name: name, word: word, mistyped: mistyped}
		}
	}
	spare := s.markNeeded(arguments, strays)

	position := 0
	for i, stray := range strays {
		switch {
		case stray == nil && arguments[i].name != "":
			continue
		case stray == nil || stray.needed:
		case s.Keywords != nil:
			arguments[i] = argument{name: stray.name, word: stray.word}
			continue
		case stray.mistyped || spare <= 0 || !s.takesStray(position):
			return s.strayError(stray, i, position)
		default:
			spare--
		}
		position++
	}
	return nil
}

func cutName(whole string) (name, word string, isPair bool) {
	name, word, isPair = strings.Cut(whole, "=")
	for at, char := range name {
		starts := char == '_' || unicode.IsLetter(char)
		follows := char == '.' || char == '-' || unicode.IsDigit(char)
		if !starts && (at == 0 || !follows) {
			return "", "", false
		}
	}
	return name, word, isPair && name != ""
}

// markNeeded gives strays to the required parameters that other words leave
// empty, and returns how many more words could be taken by position.
func (s *Spec) markNeeded(arguments []argument, strays []*stray) (spare int) {
	named := func(name string) bool {
		return slices.ContainsFunc(arguments, func(arg argument) bool { return arg.name == name })
	}
	required, open := 0, 0
	for ; open < len(s.Params) && !named(s.Params[open].Name); open++ {
		if s.Params[open].Required {
			required = open + 1
		}
	}
	if s.Rest != nil && open == len(s.Params) {
		if s.Rest.Required && !named(s.Rest.Name) {
			required = open + 1
		}
		open = MaxArguments
	}

	taken := 0
	for i, arg := range arguments {
		if arg.name == "" && strays[i] == nil {
			taken++
		}
	}
	// Words that look like mistyped options are the last resort.
	for _, mistyped := range []bool{false, true} {
		for _, stray := range strays {
			if stray != nil && stray.mistyped == mistyped && taken < required {
				stray.needed = true
				taken++
			}
		}
	}
	return open - taken
}

// takesStray reports whether name=value is a likely value at a position. In an
// optional parameter it is far more likely an option that does not exist.
func (s *Spec) takesStray(position int) bool {
	param := s.positional(position)
	if param == nil || (param.Type != Text && param.Type != List && param.Type != Any) {
		return false
	}
	return param.Required || param.Pairs || param == s.Rest
}

func (s *Spec) positional(position int) *Param {
	if position < len(s.Params) {
		return &s.Params[position]
	}
	return s.Rest
}

func (s *Spec) strayError(stray *stray, index, position int) error {
	err := s.unknownName(stray.name)
	if stray.word == "" && !stray.mistyped {
		// The "name" may be a secret in padded base64.
		err = fmt.Errorf("argument %d ends in = and names no parameter", index+1)
	}
	if param := s.positional(position); param != nil {
		return fmt.Errorf("%w (to give that word as %s, put %[2]s= before it)", err, param.Name)
	}
	return err
}
