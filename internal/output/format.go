package output

import (
	"fmt"
	"slices"
	"strings"
)

// Format is a way to print values, named as in --out.
type Format string

// The formats.
const (
	// Nested is an indented tree for people to read.
	Nested Format = "nested"
	// JSON is one indented document.
	JSON Format = "json"
	// JSONL is one line of JSON for each document.
	JSONL Format = "jsonl"
	// YAML loads back to the value that was printed.
	YAML Format = "yaml"
	// Txt puts the minion's id before every line.
	Txt Format = "txt"
	// Table has a row for each minion.
	Table Format = "table"
	// Quiet prints nothing.
	Quiet Format = "quiet"
	// Bytes writes text and bytes exactly, with no label.
	Bytes Format = "bytes"
	// Highstate reports on state runs, and is Nested for all else.
	Highstate Format = "highstate"
)

// FormatNames lists what ParseFormat accepts.
func FormatNames() []string {
	return []string{
		string(Nested), string(JSON), string(JSONL), string(YAML),
		string(Txt), string(Table), string(Quiet), string(Bytes), string(Highstate),
	}
}

// ParseFormat returns the format with the given name.
func ParseFormat(name string) (Format, error) {
	if !slices.Contains(FormatNames(), name) {
		return "", errUnknownFormat(name)
	}
	return Format(name), nil
}

func errUnknownFormat(name string) error {
	return fmt.Errorf("unknown output format %q: use one of %s", name, strings.Join(FormatNames(), ", "))
}

// Streams reports whether answers may be printed one by one as they come. If
// not, collect them in a map and print that with Style.Write.
func (f Format) Streams() bool { return f != JSON && f != Table }
