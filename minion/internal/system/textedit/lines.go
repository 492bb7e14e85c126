// Package textedit edits text in memory, and touches no file.
//
// Append and Prepend add the lines that a text lacks, a Block keeps the lines between two markers, and a Commenter
// adds and removes comment signs. Each keeps the text's line ending, and changes nothing when applied again.
// Diff describes a change, and an Encoding turns text into the bytes of a file.
package textedit

import (
	"slices"
	"strings"
	"unicode"

	"brine/minion/internal/system/safefs"
)

// WithLF replaces each CRLF with LF.
func WithLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Lines ends each text with one LF, and joins them. An empty text makes no line.
func Lines(texts []string) string {
	var lines strings.Builder
	for _, text := range texts {
		lines.WriteString(WithLF(text))
		if text != "" && !strings.HasSuffix(text, "\n") {
			lines.WriteByte('\n')
		}
	}
	return lines.String()
}

// Append adds to the end of text each chunk that it lacks. A chunk is sought as whole lines, however its words are
// spaced. With exact, it is sought as it stands, anywhere in a line.
func Append(text string, chunks []string, exact bool) string {
	added := linesFor(text, lacking(text, chunks, exact))
	if added == "" {
		return text
	}
	return finished(text) + added
}

// Prepend adds to the start of text each chunk that it lacks as whole lines.
func Prepend(text string, chunks []string) string {
	return linesFor(text, lacking(text, chunks, false)) + text
}

// PrependHeader adds all the chunks to the start of text, unless it starts with them.
func PrependHeader(text string, chunks []string) string {
	header := linesFor(text, chunks)
	if strings.HasPrefix(WithLF(finished(text)), WithLF(header)) {
		return text
	}
	return header + text
}

func lacking(text string, chunks []string, exact bool) []string {
	return slices.DeleteFunc(slices.Clone(chunks), func(chunk string) bool {
		if exact {
			return strings.Contains(WithLF(text)+"\n", WithLF(chunk))
		}
		return holdsLines(text, chunk)
	})
}

// linesFor writes chunks as lines that end as those of text do.
func linesFor(text string, chunks []string) string {
	return strings.ReplaceAll(Lines(chunks), "\n", safefs.LineEnding(text))
}

// finished gives the last line an ending, if it lacks one.
func finished(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + safefs.LineEnding(text)
}

// holdsLines reports whether whole lines of text have the words of chunk, however they are spaced.
func holdsLines(text, chunk string) bool {
	words := strings.Fields(chunk)
	for len(words) > 0 {
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
			return false
		}
		rest, found := text, true
		for at := 0; at < len(words) && found; at++ {
			rest, found = strings.CutPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), words[at])
		}
		if tail, _, _ := strings.Cut(rest, "\n"); found && strings.TrimSpace(tail) == "" {
			return true
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return true
}
