package taint

import (
	"bytes"
	"slices"
	"strings"
)

// maxShells is how many shells inside one another are followed.
const maxShells = 8

var (
	errProgram = refuse("cannot name the program of a command: write each command out, in an if for each case")
	errOption  = refuse("cannot start an argument with -, which makes an option: write -- before it, or --name=TEXT")
	errClimbs  = refuse("cannot put .. into a path in a command: if it is no path, pass it in env or stdin")
)

// parentStep finds .. as a step of a path. What follows it may be a glob, or a variable that is empty.
var parentStep = lazily(`(^|[/\\])\.\.($|[^\pL\pN._-])`)

// checkPlace refuses foreign text that would choose the program, make an option, or lead a path out of its folder.
// text is as the program gets it, and rest is the command line after it.
func (c *commandLine) checkPlace(text, rest string) error {
	if c.comment || c.inBody || text == "" {
		return nil
	}
	if c.second != nil && !c.redirected {
		if c.depth >= maxShells {
			return errProgram
		}
		return c.second.checkPlace(text, rest)
	}
	starts := len(c.word) == 0
	switch {
	case c.inProgram || c.closer != '}' && c.namesProgram(text):
		return errProgram
	case starts && text[0] == '-' && !c.noOptions && !c.redirected && c.value != plainValue:
		return errOption
	case starts && !c.redirected && slices.Contains(printers, c.name):
		return nil
	case c.climbs(text, rest):
		return errClimbs
	default:
		return nil
	}
}

// namesProgram reports whether foreign text would choose the program. It may choose among the
// files of a folder that the tree names, unless that is a system folder.
func (c *commandLine) namesProgram(text string) bool {
	switch {
	case bytes.HasSuffix(c.word, []byte("=")) && programOption().Match(c.word):
		return true
	case !c.choosesProgram() || assignment().Match(c.word):
		return false
	case bytes.HasPrefix(c.word, []byte("-")):
		// It would spell a launcher's option, unless it is the value of one.
		isShort := !bytes.HasPrefix(c.word, []byte("--"))
		return !bytes.Contains(c.word, []byte("=")) && (!isShort || !bytes.ContainsAny(c.word, c.valued))
	default:
		return len(c.word) == 0 || strings.Contains(text, "/") || strings.Contains(text, "..") ||
			bytes.HasSuffix(c.word, []byte("bin/"))
	}
}

// climbs reports whether text leads to a parent folder, even if it supplies only a part of the "..".
func (c *commandLine) climbs(text, rest string) bool {
	const reach = 8
	before := string(c.word[max(len(c.word)-reach, 0):])
	before = before[strings.LastIndexAny(before, `/\=:`)+1:]
	if c.escaped {
		// To Windows, that backslash ends a step.
		before = ""
	}
	after := strings.NewReplacer(`"`, "", "'", "").Replace(rest[:min(len(rest), reach)])
	// The tree's own .. may come later in the path.
	if end := strings.IndexAny(after, `/\`); end >= 0 {
		after = after[:end]
	}
	return parentStep().MatchString(before + text + after)
}
