package jobs

import (
	"errors"
	"fmt"
	"strings"

	"brine/internal/value"
)

// Form says how one of a call's words is to be read.
type Form byte

// The forms of a word.
const (
	// Typed is a word from a command line, which the parameter's type gives its meaning.
	Typed Form = 'w'
	// Quoted is text that is never a number or a list, but may still be name=value.
	Quoted Form = 't'
	// Positional is a value in JSON. It is never a keyword, whatever it holds.
	Positional Form = 'j'
	// Keyword is a name, "=" and a value in JSON.
	Keyword Form = 'k'
)

// Form returns the form of the word at index.
func (c Call) Form(index int) Form {
	if index < len(c.Forms) {
		return Form(c.Forms[index])
	}
	return Typed
}

// Add appends a word.
func (c *Call) Add(form Form, word string) {
	if form != Typed {
		c.Forms += strings.Repeat(string(Typed), len(c.Words)-len(c.Forms)) + string(form)
	}
	c.Words = append(c.Words, word)
}

// AddValue appends a positional argument that already has its type.
func (c *Call) AddValue(item value.Value) { c.Add(Positional, string(value.AppendJSON(nil, item, -1))) }

// AddKeyword appends a keyword argument that already has its type.
func (c *Call) AddKeyword(name string, item value.Value) error {
	if name == "" || strings.Contains(name, "=") {
		return errors.New("the name of a keyword argument cannot be empty or hold =")
	}
	c.Add(Keyword, string(value.AppendJSON([]byte(name+"="), item, -1)))
	return nil
}

func (c Call) validateForms() error {
	if len(c.Forms) > len(c.Words) || strings.Trim(c.Forms, string([]Form{Typed, Quoted, Positional, Keyword})) != "" {
		return fmt.Errorf("%.40q does not give the forms of %d arguments", c.Forms, len(c.Words))
	}
	return nil
}
