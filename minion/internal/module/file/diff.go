package file

import (
	"errors"
	"fmt"

	"brine/internal/language/pyregexp"
	"brine/minion/internal/system/textedit"
)

const (
	// maxCompared bounds each of the two files of a diff, and maxDiff the diff.
	maxCompared = 4 << 20
	maxDiff     = 256 << 10

	hiddenDiff = "<show_changes=False>"
	largeDiff  = "Replace large file"
)

// hidePattern keeps a faulty pattern, which holds a part of the content, out of an error.
func (a *showArgs) hidePattern(err error) error {
	if a.hides() && errors.Is(err, pyregexp.ErrInvalid) {
		return fmt.Errorf("%w; without show_changes: False, this says why", pyregexp.ErrInvalid)
	}
	return err
}

// diff describes a change of content, within the room that the run's result has left.
func (t *task) diff(before, after string) string {
	if t.hidesContent {
		return hiddenDiff
	}
	switch wasBinary, isNowBinary := textedit.IsBinary(before), textedit.IsBinary(after); {
	case wasBinary && isNowBinary:
		return "Replace binary file"
	case wasBinary:
		return "Replace binary file with text file"
	case isNowBinary:
		return "Replace text file with binary file"
	case max(len(before), len(after)) > maxCompared:
		return largeDiff
	}
	diff := textedit.Diff(before, after)
	if len(diff) > maxDiff {
		return largeDiff
	}
	if t.diffBytes+int64(len(diff)) > t.MaxOutput/2 {
		return "<the run's diffs have passed half of max_output_size>"
	}
	t.diffBytes += int64(len(diff))
	return diff
}
