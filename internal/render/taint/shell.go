package taint

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Programs that a command line is read for.
var (
	// unixShells read what the filter quote writes as one word.
	unixShells = []string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}
	// scriptTakers run the word after an option such as -c.
	scriptTakers = append([]string{"su", "runuser", "flock", "csh", "tcsh", "fish", "cmd", "powershell", "pwsh"}, unixShells...)
	// rereaders give all their arguments to another shell.
	rereaders = []string{"eval", "ssh", "watch"}
	// leaders are followed by a program.
	leaders = []string{
		"!", "{", "if", "then", "else", "elif", "while", "until", "do", "time",
		".", "source", "eval", "exec", "command", "env", "nice", "nohup", "setsid", "sudo", "doas", "xargs",
	}
)

var (
	scriptOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(-\w*c|/c|--?command)$`) })
	assignment   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+=`) })
)

func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
}

// checkCommand refuses a command line in which foreign text would be syntax, several words or the program.
// It never adds quotes: which are right depends on the shell, and on what the command passes its words to.
// unix says that the shell reads the result of the filter quote as one word.
func (s *Store) checkCommand(command string, start simpleCommand, unix bool) error {
	if !s.Has(command) {
		return nil
	}
	line := commandLine{level: level{simpleCommand: start}}
	for _, piece := range s.Pieces(command) {
		if piece.Origin == nil {
			line.read(piece.Text)
			continue
		}
		if err := line.admit(piece, unix); err != nil {
			return err
		}
		line.word = append(line.word, piece.Text...)
		line.last, line.escaped = 0, false
	}
	return nil
}

// simpleCommand is what is known of one program and its arguments so far.
type simpleCommand struct {
	hasProgram, takesScript bool
	// account says that the word at hand follows an option such as the -u of sudo.
	account bool
	// script says that the word at hand is run by another shell, and reread that all further words are.
	script, reread bool
}

// level is the command line itself, or what is inside brackets or backquotes.
type level struct {
	simpleCommand
	word []byte
	// quote is the one that is open, and closer what ends the level.
	quote, closer byte
	// murky marks a level in which single quotes do not protect their content.
	murky bool
}

// commandLine follows a Unix shell through the tree's own text.
type commandLine struct {
	level
	outer []level
	// last is the character before, if it was the tree's own.
	last                              byte
	escaped, comment, heredoc, inBody bool
}

func (c *commandLine) admit(piece Piece, unix bool) error {
	text, quoted := piece.Text, piece.Origin.Kind == Quoted
	inText := c.comment || c.inBody
	before := strings.TrimRight(string(c.word[max(len(c.word)-64, 0):]), " \t'\"")
	startsScript := c.script && (before == "" || strings.ContainsAny(before[len(before)-1:], ";&|(`\n"))
	inProgram := !c.hasProgram && !c.account && !inText && c.closer != '}' && !assignment().Match(c.word)
	nested := c.script || c.reread
	switch {
	case startsScript || inProgram && (len(c.word) == 0 || strings.Contains(text, "..")):
		return refuse("cannot name the program of a command: write each command out, in an if for each case")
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
		return refuse("would be read by a shell, at a place where the filter quote does not protect it: pass it in env or stdin")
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
				c.word = append(c.word, char)
			}
			char = 0
		case c.quote == '\'' && char != '\'':
			c.word = append(c.word, char)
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
		c.word = append(c.word, char)
	case char == '`':
		c.open('`', true)
	case char == '{' && c.last == '$':
		c.open('}', true)
	case char == '(' && (c.quote == 0 || c.last == '$'):
		// Two brackets start arithmetic, whose operands are no programs.
		c.open(')', c.last == '(')
		c.hasProgram = c.last == '('
	case c.quote != 0:
		c.word = append(c.word, char)
	case char == '\'' || char == '"':
		// $'...' has escapes of its own, which are not followed here.
		c.quote, c.murky = char, c.murky || char == '\'' && c.last == '$'
	case char == '#' && len(c.word) == 0 && c.closer != '}' && c.last != '\'' && c.last != '"':
		c.comment = true
	case char == ' ' || char == '\t' || char == '<' || char == '>' || char == '&' && (c.last == '>' || c.last == '<'):
		c.heredoc = c.heredoc || char == '<' && c.last != '<' && strings.HasPrefix(rest, "<") && !strings.HasPrefix(rest, "<<")
		c.endWord()
	case strings.IndexByte(";&|)\n", char) >= 0:
		// Where a here-document ends is not looked for, so all the rest counts as its body.
		c.inBody = c.heredoc && char == '\n'
		c.word, c.comment, c.simpleCommand = nil, false, simpleCommand{}
	default:
		c.word = append(c.word, char)
	}
}

func (c *commandLine) open(closer byte, murky bool) {
	c.outer = append(c.outer, c.level)
	c.level = level{closer: closer, murky: murky || c.murky, simpleCommand: simpleCommand{reread: c.reread || c.script}}
}

func (c *commandLine) endWord() {
	if len(c.word) == 0 {
		return
	}
	word := string(c.word)
	name := programName(word)
	c.script = c.takesScript && scriptOption().MatchString(word)
	c.takesScript = c.takesScript || slices.Contains(scriptTakers, name)
	c.reread = c.reread || !c.hasProgram && slices.Contains(rereaders, name) || name == "ssh"
	leads := c.account || slices.Contains(leaders, name) || assignment().MatchString(word) || word[0] == '-'
	c.hasProgram, c.account = c.hasProgram || !leads, word == "-u" || word == "-g"
	c.word = nil
}
