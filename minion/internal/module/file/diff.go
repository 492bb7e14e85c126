package file

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"brine/internal/language/pyregexp"
	"brine/minion/internal/system/safefs"
)

const (
	// maxCompared bounds each of the two files of a diff, and maxDiff the diff.
	maxCompared = 4 << 20
	maxDiff     = 256 << 10
	// sampleSize is how much of a file shows whether it is text.
	sampleSize = 8 << 10

	hiddenDiff = "<show_changes=False>"
	largeDiff  = "Replace large file"
)

func (t *task) hidesContent() bool { return !t.Bool("show_changes") || !t.Bool("show_diff") }

// hidePattern keeps a faulty pattern, which holds a part of the content, out of an error.
func (t *task) hidePattern(err error) error {
	if t.hidesContent() && errors.Is(err, pyregexp.ErrInvalid) {
		return fmt.Errorf("%w; without show_changes: False, this says why", pyregexp.ErrInvalid)
	}
	return err
}

// diff describes a change of content, within the room that the run's result has left.
func (t *task) diff(before, after string) string {
	if t.hidesContent() {
		return hiddenDiff
	}
	switch wasBinary, isNowBinary := isBinary(before), isBinary(after); {
	case wasBinary && isNowBinary:
		return "Replace binary file"
	case wasBinary:
		return "Replace binary file with text file"
	case isNowBinary:
		return "Replace text file with binary file"
	case max(len(before), len(after)) > maxCompared:
		return largeDiff
	}
	diff := strings.ToValidUTF8(withShortRanges(safefs.Change{Before: before, After: after}.Diff()), "\uFFFD")
	if len(diff) > maxDiff {
		return largeDiff
	}
	if t.diffBytes+int64(len(diff)) > t.MaxOutput/2 {
		return "<the run's diffs have passed half of max_output_size>"
	}
	t.diffBytes += int64(len(diff))
	return diff
}

// withShortRanges leaves out the length of a range of one line, as diff and Salt do.
func withShortRanges(diff string) string {
	var out strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "@@") {
			line = strings.ReplaceAll(line, ",1 ", " ")
		}
		out.WriteString(line)
	}
	return out.String()
}

// isBinary takes text in an 8-bit encoding for text, if most of it is ASCII.
func isBinary(content string) bool {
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
