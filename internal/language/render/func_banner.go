package render

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/internal/function"
	"brine/internal/value"
)

const (
	maxBannerWidth = 1000
	maxBannerText  = 16 << 10
)

func bannerFunction() Function {
	// These are the words that Salt puts in files, which must not change when a fleet migrates.
	const (
		title = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT"
		text  = "The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning."
	)
	return define("slsutil.banner", "Return a boxed comment that says that a file is managed.", banner,
		optional("width", function.Int, value.Int(72), "The width of the box."),
		optional("commentchar", function.Text, value.Text("#"), "What starts and ends each line."),
		optional("borderchar", function.Text, value.Text("#"), "What the top and bottom are made of."),
		optional("blockstart", function.Text, nil, "A line to put before the box."),
		optional("blockend", function.Text, nil, "A line to put after it."),
		optional("title", function.Text, value.Text(title), "The heading."),
		optional("text", function.Text, value.Text(text), "The words under it."),
		flag("newline", false, "End with a newline."))
}

func banner(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
	size := utf8.RuneCountInString
	comment := args.Text("commentchar")
	left, right := strings.TrimRight(comment, " \t"), strings.TrimSpace(comment)
	width := int(min(max(args.Int("width"), 0), maxBannerWidth+1))
	room := width - size(left) - size(right) - 2
	if room < 1 || width > maxBannerWidth {
		return nil, fmt.Errorf("width must leave room for text, and be at most %d", maxBannerWidth)
	}
	if len(args.Text("title"))+len(args.Text("text")) > maxBannerText {
		return nil, fmt.Errorf("title and text have at most %d bytes", maxBannerText)
	}
	spaces := func(count int) string { return strings.Repeat(" ", max(count, 0)) }
	row := func(line string, before int) string {
		return left + spaces(1+before) + line + spaces(room-before-size(line)+1) + right
	}
	border := comment + strings.Repeat(fmt.Sprintf("%.1s", args.Text("borderchar")), room+2) + right
	gap := comment + spaces(width-2*size(comment)) + comment

	lines := []string{border, gap}
	for _, line := range wrap(args.Text("title"), room) {
		// Python puts the odd space on the left when the width is odd.
		spare := room - size(line)
		lines = append(lines, row(line, spare/2+spare&room&1))
	}
	lines = append(lines, gap)
	for _, line := range wrap(args.Text("text"), room) {
		lines = append(lines, row(line, 0))
	}
	lines = append(lines, border)
	if args.Has("blockstart") {
		lines = slices.Insert(lines, 0, args.Text("blockstart"))
	}
	if args.Has("blockend") {
		lines = append(lines, args.Text("blockend"))
	}
	if args.Bool("newline") {
		lines = append(lines, "")
	}
	if runtime.GOOS == "windows" {
		return value.TextOrBytes(strings.Join(lines, "\r\n")), nil
	}
	return value.TextOrBytes(strings.Join(lines, "\n")), nil
}

// wrap fills lines. It breaks at spaces, after a hyphen between words, and inside a word that fits on no line.
func wrap(text string, width int) []string {
	var lines []string
	for rest := []rune(strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(text)); len(rest) > 0; {
		end := min(width, len(rest))
		start, stop := end, end
		for !isBreakPoint(rest, start) {
			start--
		}
		for !isBreakPoint(rest, stop) {
			stop++
		}
		if stop-start <= width {
			end = start
		}
		if line := strings.TrimRight(string(rest[:end]), " "); line != "" {
			lines = append(lines, line)
		}
		for rest = rest[end:]; len(rest) > 0 && rest[0] == ' '; {
			rest = rest[1:]
		}
	}
	return lines
}

func isBreakPoint(text []rune, at int) bool {
	if at == 0 || at == len(text) || text[at-1] == ' ' || text[at] == ' ' {
		return true
	}
	return text[at-1] == '-' && at >= 3 && at+1 < len(text) &&
		unicode.IsLetter(text[at-3]) && unicode.IsLetter(text[at-2]) && unicode.IsLetter(text[at]) && unicode.IsLetter(text[at+1])
}
