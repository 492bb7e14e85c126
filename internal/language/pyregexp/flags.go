package pyregexp

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
)

// Flags change how a pattern is read.
type Flags uint

// The flags, with Python's numbers.
const (
	IgnoreCase Flags = 2
	Multiline  Flags = 8
	DotAll     Flags = 16
	Verbose    Flags = 64
	// Unicode extends \w, \d and \s beyond ASCII, as in a pattern for Python's str.
	Unicode Flags = 32
	// ascii is in force without Unicode.
	ascii Flags = 256
)

// ParseFlags joins flags that are given by Python's names or numbers.
func ParseFlags(words []string) (Flags, error) {
	var flags Flags
	for _, word := range words {
		switch strings.ToUpper(word) {
		case "IGNORECASE", "I":
			flags |= IgnoreCase
		case "MULTILINE", "M":
			flags |= Multiline
		case "DOTALL", "S":
			flags |= DotAll
		case "VERBOSE", "X":
			flags |= Verbose
		case "ASCII", "A":
		default:
			number, err := strconv.ParseUint(word, 10, 16)
			if err != nil || Flags(number)&^(IgnoreCase|Multiline|DotAll|Verbose|ascii) != 0 {
				return 0, fmt.Errorf("%.40q is not a flag: "+
					"use IGNORECASE, MULTILINE, DOTALL, VERBOSE or the sum of their numbers", word)
			}
			flags |= Flags(number)
		}
	}
	return flags, nil
}

func (f Flags) options() regexp2.RegexOptions {
	var options regexp2.RegexOptions
	for flag, option := range map[Flags]regexp2.RegexOptions{
		IgnoreCase: regexp2.IgnoreCase, Multiline: regexp2.Multiline,
		DotAll: regexp2.Singleline, Verbose: regexp2.IgnorePatternWhitespace,
	} {
		if f&flag != 0 {
			options |= option
		}
	}
	return options
}
