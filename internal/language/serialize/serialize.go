// Package serialize writes YAML and JSON for templates and managed files, with the same
// bytes as Salt. Call YAML or JSON, and use the options' Set to take a user's keyword arguments.
//
// The writers themselves are yamlwriter.Format and value.JSONFormat. This package adds the
// options under Python's names, a limit on the size, and the types that only templates have,
// such as tuples.
package serialize

import (
	"fmt"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

// MaxSize limits what is written, in bytes. Nesting is limited by value.MaxDepth.
const MaxSize = 32 << 20

// YAMLOptions are the options of PyYAML's dump.
type YAMLOptions yamlwriter.Format

// JSONOptions are the options of Python's json.dumps. The zero value gives one line.
type JSONOptions value.JSONFormat

// YAML returns v as a YAML document, with its final newline.
func YAML(v value.Value, options YAMLOptions) (string, error) {
	options.Resolve = resolve
	var out limitedText
	if err := yamlwriter.Format(options).Write(&out, v); err != nil {
		return "", err
	}
	return out.text.String(), nil
}

// JSON returns v as JSON, with no final newline.
func JSON(v value.Value, options JSONOptions) (string, error) {
	options.Python, options.Resolve = true, resolve
	var out limitedText
	if err := value.JSONFormat(options).Write(&out, v); err != nil {
		return "", err
	}
	return out.text.String(), nil
}

// resolve returns v as one of the types of package value. Its members may still have other types.
func resolve(v value.Value) (value.Value, error) {
	if jinja.IsPlain(v) {
		return v, nil
	}
	return jinja.Plain(v)
}

// limitedText collects at most MaxSize bytes.
type limitedText struct {
	text strings.Builder
}

func (l *limitedText) Write(data []byte) (int, error) { return l.WriteString(string(data)) }

func (l *limitedText) WriteString(text string) (int, error) {
	if l.text.Len()+len(text) > MaxSize {
		return 0, fmt.Errorf("the result is larger than %d MiB", MaxSize>>20)
	}
	return l.text.WriteString(text)
}
