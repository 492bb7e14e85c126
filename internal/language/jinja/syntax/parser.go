package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"brine/internal/language/jinja/python"
)

// MaxSource is the length in bytes of the longest template.
const MaxSource = 16 << 20

const (
	maxTokens = 1_000_000
	maxName   = 1000
	// maxDepth limits the nesting of tags and brackets, and maxHeight the height of the resulting tree.
	maxDepth  = 100
	maxHeight = 300
	maxParams = 255
)

// Options holds the settings that change how a template is read.
type Options struct {
	TrimBlocks, LstripBlocks, KeepTrailingNewline bool
}

// Error is an error at a line. Its message quotes no literal, which may be a secret.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// fail unwinds to Parse.
func fail(line int, format string, args ...any) { panic(&Error{line, fmt.Sprintf(format, args...)}) }

type parser struct {
	lexer lexer
	token token
	// ahead holds the token after token, if it has been read.
	ahead []token
	tree  *Tree

	depth int
	// canJump is set inside a loop, where break is allowed. nested is set where extends is not allowed.
	canJump, nested bool
	blocks          map[string]bool
	mentions        mentions
}

// mentions counts the uses of special names, such as loop and caller, which a loop
// or a macro gets only if it uses them.
type mentions struct{ loop, caller, kwargs, varargs int }

// Parse reads a template.
func Parse(source string, options Options) (tree *Tree, fault *Error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case *Error:
			tree, fault = nil, recovered
		default:
			tree, fault = nil, &Error{1, fmt.Sprintf("%v: %v", python.ErrInternal, recovered)}
		}
	}()
	p := parser{lexer: lexer{Options: options, source: normalize(source, options), line: 1}, tree: &Tree{},
		blocks: map[string]bool{}}
	p.advance()
	p.tree.Body.Statements, _ = p.statements(token{})
	for _, statement := range p.tree.Body.Statements {
		checkHeight(statement, 0)
	}
	newScope(&p.tree.Body, nil, "self").finish()
	p.tree.Tokens = p.lexer.count
	return p.tree, nil
}

func normalize(source string, options Options) string {
	if len(source) > MaxSource {
		fail(1, "the template is longer than %d MiB", MaxSource>>20)
	}
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	if !utf8.ValidString(source) {
		number := 0
		for line := range strings.Lines(source) {
			if number++; !utf8.ValidString(line) {
				fail(number, "this line is not UTF-8; convert the file")
			}
		}
	}
	if options.KeepTrailingNewline {
		return source
	}
	return strings.TrimSuffix(source, "\n")
}

// advance returns the current token, and moves to the next.
func (p *parser) advance() token {
	current := p.token
	if len(p.ahead) > 0 {
		p.token, p.ahead = p.ahead[0], p.ahead[:0]
	} else {
		p.token = p.lexer.next()
	}
	return current
}

func (p *parser) peek() token {
	if len(p.ahead) == 0 {
		p.ahead = append(p.ahead, p.lexer.next())
	}
	return p.ahead[0]
}

func (t token) at() At { return At(t.line) }

// is reports whether t is one of the given words or operators.
func (t token) is(texts ...string) bool {
	if t.kind == word || t.kind == operator {
		for _, text := range texts {
			if t.text == text {
				return true
			}
		}
	}
	return false
}

func (p *parser) accept(text string) bool {
	found := p.token.is(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(python.Quote(text))
	}
}

func (p *parser) expectKind(kind tokenKind, wanted string) token {
	if p.token.kind != kind {
		p.unexpected(wanted)
	}
	return p.advance()
}

func (p *parser) name() string { return p.expectKind(word, "a name").text }

func (p *parser) unexpected(wanted string) {
	found := python.Quote(p.token.text)
	if p.token.kind == literal {
		found = "a literal " + p.token.value.TypeName()
	}
	if p.token.is("{") && p.peek().is("{") {
		found += "; inside a tag, write a variable without {{ }}"
	}
	fail(p.token.line, "expected %s, but found %s", wanted, found)
}

func (p *parser) enter() {
	if p.depth++; p.depth > maxDepth {
		fail(p.token.line, "tags and brackets are nested more than %d deep", maxDepth)
	}
}

func (p *parser) leave() { p.depth-- }

// separated reads items separated by commas, up to and including closer.
func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.accept(",") && !p.token.is(closer) {
			p.unexpected(fmt.Sprintf(`"," or %q`, closer))
		}
	}
}
