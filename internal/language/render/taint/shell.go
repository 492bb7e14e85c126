package taint

import (
	"cmp"
	"strings"
)

// checkCommand refuses a command line in which foreign text would be shell syntax, several words, or the
// program. It never adds quotes itself, since the right ones depend on the shell and on the command. unix
// says that the shell reads the result of the filter quote as one word.
func (s *Store) checkCommand(command string, start simpleCommand, unix bool) error {
	if !s.Has(command) {
		return nil
	}
	line := commandLine{level: level{simpleCommand: start}}
	for _, piece := range s.Pieces(command) {
		command = command[len(piece.Text):]
		if piece.Origin == nil {
			line.read(piece.Text)
			continue
		}
		text := piece.Text
		if piece.Origin.Kind == Quoted && line.quote == 0 {
			text = text[1 : len(text)-1]
		}
		if err := cmp.Or(line.checkPlace(text, command), line.admit(piece, unix)); err != nil {
			return err
		}
		line.add(cmp.Or(text, piece.Text))
		line.last, line.escaped = 0, false
	}
	return nil
}

// level is the command line itself, or what is inside brackets or backquotes.
type level struct {
	simpleCommand
	word []byte
	// quote is the one that is open, and closer what ends the level.
	quote, closer byte
	// murky is set if single quotes do not protect their content at this level.
	murky bool
	// inProgram marks a level whose result decides what runs.
	inProgram bool
	// second tracks the inner shell that parses the current word again, if there is one.
	second *commandLine
}

// commandLine tracks the state of a Unix shell as it reads the trusted parts of a command line.
type commandLine struct {
	level
	outer []level
	// depth counts the shells that have passed this line on.
	depth int
	// last is the character before, if it was the tree's own.
	last                              byte
	escaped, comment, heredoc, inBody bool
}

func (c *commandLine) admit(piece Piece, unix bool) error {
	text, quoted := piece.Text, piece.Origin.Kind == Quoted
	inText := c.comment || c.inBody
	nested := c.script || c.reread
	switch {
	case c.last == '$' && c.quote != '\'':
		return refuse("cannot follow $ in a command: pass it in env, or put it through the filter quote without the $")
	case IsWord(text):
		return nil
	case nested:
		return refuse(`would be read by a second shell, as after sh -c or ssh: pass it in env or stdin, or as "$1"`)
	case isPlain(text) && (c.quote != 0 || inText):
		return nil
	case !quoted && c.quote == 0:
		return refuse("would be read by a shell: put it through the filter quote, as in {{ text | quote }}")
	case quoted && c.quote != '\'' && !c.escaped && isPlain(text[1:len(text)-1]):
		return nil
	case c.quote != 0:
		return refuse("would be read by a shell: put it through the filter quote, and outside the command's own quotes")
	case !unix || c.murky || c.escaped || inText:
		return refuse("would be read by a shell, at a place where the filter quote does not protect it: " +
			"pass it in env or stdin")
	default:
		return nil
	}
}

func (c *commandLine) read(text string) {
	for i := 0; i < len(text) && !c.inBody; i++ {
		char := text[i]
		switch {
		case c.comment && char != '\n':
		case c.escaped:
			if c.escaped = false; char != '\n' {
				c.add(text[i : i+1])
			}
			char = 0
		case c.quote == '\'' && char != '\'':
			c.add(text[i : i+1])
		case c.quote != 0 && char == c.quote:
			c.quote = 0
		default:
			c.readSyntax(char, text[i+1:])
		}
		c.last = char
	}
}

// readSyntax takes a character outside single quotes.
func (c *commandLine) readSyntax(char byte, rest string) {
	switch {
	case char == '\\':
		c.escaped = true
	case char == c.closer && c.closer != 0 && (c.quote == 0 || char == '`'):
		c.level, c.outer = c.outer[len(c.outer)-1], c.outer[:len(c.outer)-1]
		c.add(string([]byte{char}))
	case char == '`':
		c.open('`', true, true)
	case char == '{' && c.last == '$':
		c.open('}', true, true)
	case char == '(' && (c.quote == 0 || c.last == '$'):
		// Two brackets start arithmetic, whose operands are no programs.
		c.open(')', c.last == '(', c.last == '$')
		c.hasProgram, c.noOptions = c.last == '(', c.last == '('
	case c.quote != 0:
		c.add(string([]byte{char}))
	case char == '\'' || char == '"':
		// $'...' has escapes of its own, which are not followed here.
		c.quote, c.murky = char, c.murky || char == '\'' && c.last == '$'
	case char == '#' && len(c.word) == 0 && c.closer != '}' && c.last != '\'' && c.last != '"':
		c.comment = true
	case char == ' ' || char == '\t' || char == '<' || char == '>' || char == '&' && (c.last == '>' || c.last == '<'):
		c.heredoc = c.heredoc ||
			char == '<' && c.last != '<' && strings.HasPrefix(rest, "<") && !strings.HasPrefix(rest, "<<")
		redirects := char == '<' || char == '>'
		// The 2 of 2>log is no word.
		if redirects && len(c.word) == 1 && '0' <= c.word[0] && c.word[0] <= '9' && !c.redirected {
			c.word = nil
		}
		c.endWord()
		c.redirected = c.redirected || redirects
	case strings.IndexByte(";&|)\n", char) >= 0:
		// The end of a here-document is not searched for, so all the rest counts as its body.
		c.inBody = c.heredoc && char == '\n'
		c.word, c.comment, c.simpleCommand, c.second = nil, false, simpleCommand{}, nil
	default:
		c.add(string([]byte{char}))
	}
}

// open starts a level. One that expands becomes a part of the word at hand.
func (c *commandLine) open(closer byte, murky, expands bool) {
	starts := len(c.word) == 0 || string(c.word) == "$"
	inProgram := c.inProgram || expands && starts && c.closer != '}' && (c.script || c.choosesProgram())
	c.outer = append(c.outer, c.level)
	c.level = level{
		closer: closer, murky: murky || c.murky, inProgram: inProgram,
		simpleCommand: simpleCommand{reread: c.reread || c.script, noOptions: closer == '}'},
	}
}

// add puts text at the end of the word at hand.
func (c *commandLine) add(text string) {
	c.word = append(c.word, text...)
	if c.second != nil && !c.redirected && c.depth < maxShells {
		c.second.read(text)
	}
}

func (c *commandLine) endWord() {
	if len(c.word) == 0 {
		return
	}
	switch {
	case c.redirected:
		c.redirected = false
	case c.rereads && c.hasProgram:
		c.add(" ")
	default:
		c.take(string(c.word))
		switch {
		case !c.passesOn():
			c.second = nil
		case c.rereads && c.hasProgram:
			c.add(" ")
		default:
			c.second = &commandLine{depth: c.depth + 1}
		}
	}
	c.word = nil
}
