package value

import (
	"fmt"
	"strconv"
)

// ParseJSON decodes one JSON document from untrusted data. Keys keep their
// order, and the last of equal keys wins. A number is an Int unless it has a
// fraction or an exponent; one that is out of range is refused, not rounded.
//
// encoding/json keeps order only through its token stream, which is several
// times slower and buffers a second copy of each text.
func ParseJSON(data []byte) (Value, error) {
	parser := jsonParser{data: data}
	parsed, err := parser.value(0)
	if err != nil {
		return nil, err
	}
	if parser.skipSpace(); parser.at < len(data) {
		return nil, parser.expected("the end of the document")
	}
	return parsed, nil
}

type jsonParser struct {
	data  []byte
	at    int
	items int
}

func (p *jsonParser) value(depth int) (Value, error) {
	p.skipSpace()
	switch next := p.peek(); {
	case next == '"':
		return p.text()
	case next == '-' || (next >= '0' && next <= '9'):
		return p.number()
	case next == '[':
		list := &List{}
		return list, p.members(']', depth, func() error {
			item, err := p.value(depth + 1)
			list.Items = append(list.Items, item)
			return err
		})
	case next == '{':
		entries := &Map{}
		return entries, p.members('}', depth, func() error { return p.entry(entries, depth) })
	case p.takeWord("true"):
		return Bool(true), nil
	case p.takeWord("false"):
		return Bool(false), nil
	case p.takeWord("null"):
		return None{}, nil
	default:
		return nil, p.expected("a value")
	}
}

// members reads from an opening bracket to its closer, calling member for each.
func (p *jsonParser) members(closer byte, depth int, member func() error) error {
	if depth == MaxDepth {
		return errNestedTooDeep()
	}
	p.at++
	if p.skipSpace(); p.take(closer) {
		return nil
	}
	for {
		if p.items++; p.items > MaxItems {
			return fmt.Errorf("the value has more than %d items", MaxItems)
		}
		if err := member(); err != nil {
			return err
		}
		if p.skipSpace(); p.take(closer) {
			return nil
		}
		if !p.take(',') {
			return p.expected(fmt.Sprintf("',' or '%c'", closer))
		}
	}
}

func (p *jsonParser) entry(entries *Map, depth int) error {
	if p.skipSpace(); p.peek() != '"' {
		return p.expected("a key in double quotes")
	}
	key, err := p.text()
	if err != nil {
		return err
	}
	if p.skipSpace(); !p.take(':') {
		return p.expected("':'")
	}
	item, err := p.value(depth + 1)
	entries.Put(key, item)
	return err
}

func (p *jsonParser) number() (Value, error) {
	start := p.at
	p.take('-')
	complete := p.take('0') || p.takeDigits()
	wholeEnd := p.at
	if complete && p.take('.') {
		complete = p.takeDigits()
	}
	if complete && (p.take('e') || p.take('E')) {
		_ = p.take('+') || p.take('-')
		complete = p.takeDigits()
	}
	if !complete {
		return nil, p.expected("a digit")
	}
	digits := p.data[start:p.at]
	if p.at == wholeEnd {
		if number, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
			return Int(number), nil
		}
	} else if number, err := strconv.ParseFloat(string(digits), 64); err == nil {
		return Float(number), nil
	}
	p.at = start
	return nil, p.fail("the number does not fit in 64 bits; put it in double quotes")
}

// peek returns the next byte, or at the end zero, which starts no token.
func (p *jsonParser) peek() byte {
	if p.at == len(p.data) {
		return 0
	}
	return p.data[p.at]
}

func (p *jsonParser) take(char byte) bool {
	if p.peek() != char {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) takeWord(word string) bool {
	end := p.at + len(word)
	if end > len(p.data) || string(p.data[p.at:end]) != word {
		return false
	}
	p.at = end
	return true
}

func (p *jsonParser) takeDigits() bool {
	start := p.at
	for p.peek() >= '0' && p.peek() <= '9' {
		p.at++
	}
	return p.at > start
}

func (p *jsonParser) skipSpace() {
	for next := p.peek(); next == ' ' || next == '\n' || next == '\t' || next == '\r'; next = p.peek() {
		p.at++
	}
}

func (p *jsonParser) expected(what string) error {
	if p.at == len(p.data) {
		return p.fail("expected " + what + ", but the data ends")
	}
	return p.fail(fmt.Sprintf("expected %s, found %q", what, p.data[p.at:p.at+1]))
}

func (p *jsonParser) fail(cause string) error {
	return fmt.Errorf("invalid JSON at byte %d: %s", p.at+1, cause)
}
