package textedit

import (
	"strings"
	"unicode/utf8"

	"brine/minion/internal/system/safefs"
)

// sampleSize is how much of a file shows whether it is text.
const sampleSize = 8 << 10

// Diff returns a unified diff in valid UTF-8. As diff(1) does, it leaves out the length of a range of one line.
func Diff(before, after string) string {
	var out strings.Builder
	for line := range strings.Lines(safefs.Change{Before: before, After: after}.Diff()) {
		if strings.HasPrefix(line, "@@") {
			line = strings.ReplaceAll(line, ",1 ", " ")
		}
		out.WriteString(line)
	}
	return strings.ToValidUTF8(out.String(), "\uFFFD")
}

// IsBinary reports whether content is not text. Text in an 8-bit encoding counts as text if most of it is ASCII.
func IsBinary(content string) bool {
	sample := content[:min(len(content), sampleSize)]
	if strings.ContainsRune(sample, 0) {
		return true
	}
	strays := 0
	for _, char := range sample {
		if char == utf8.RuneError {
			strays++
		}
	}
	return strays*10 > len(sample)*3
}
