package output

import (
	"bufio"
	"io"
	"slices"

	"github.com/rivo/uniseg"
)

const (
	// MaxColumnWidth is the widest that a column is padded. A wider cell is
	// printed whole, and pushes only the rest of its own row to the right.
	MaxColumnWidth = 100
	columnGap      = 2
)

// WriteColumns prints rows under a header, which may be nil, aligned by
// display width. Every cell is escaped and kept on one line.
func WriteColumns(w io.Writer, header []string, rows [][]string) error {
	if len(header) > 0 {
		rows = slices.Concat([][]string{header}, rows)
	}
	out := bufio.NewWriter(w)
	writeAligned(out, rows, EscapeLine)
	return out.Flush()
}

func writeAligned(out *bufio.Writer, rows [][]string, escape func(string) string) {
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			if width := displayWidth(escape(cell)); width <= MaxColumnWidth {
				widths[column] = max(widths[column], width)
			}
		}
	}
	for _, row := range rows {
		// Padding waits for the next cell with text, so that no line ends in it.
		padding := 0
		for column, cell := range row {
			if cell = escape(cell); cell != "" {
				writeSpaces(out, padding)
				_, _ = out.WriteString(cell)
				padding = 0
			}
			padding += max(widths[column]-displayWidth(cell), 0) + columnGap
		}
		_ = out.WriteByte('\n')
	}
}

// displayWidth counts terminal cells, and stops once past MaxColumnWidth.
func displayWidth(text string) int {
	width := 0
	// An ASCII character followed by another is never part of a larger cluster.
	for len(text) > 1 && text[0] >= ' ' && text[0] < 0x7f && text[1] < 0x7f && width <= MaxColumnWidth {
		text = text[1:]
		width++
	}
	for state := -1; text != "" && width <= MaxColumnWidth; {
		var cells int
		_, text, cells, state = uniseg.FirstGraphemeClusterInString(text, state)
		width += cells
	}
	return width
}
