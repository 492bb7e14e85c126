package slsutil

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
)

const (
	maxBannerWidth = 1000
	maxBannerText  = 16 << 10
)

// bannerArgs has Salt's words as its defaults, so that no managed file changes when a fleet migrates.
type bannerArgs struct {
	Width       int64                     `arg:"width" default:"72" help:"The width of the box."`
	CommentChar string                    `arg:"commentchar" default:"#" help:"What starts and ends each line."`
	BorderChar  string                    `arg:"borderchar" default:"#" help:"What the top and bottom are made of."`
	BlockStart  function.Optional[string] `arg:"blockstart" help:"A line to put before the box."`
	BlockEnd    function.Optional[string] `arg:"blockend" help:"A line to put after it."`
	Title       string                    `arg:"title" default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT" help:"The heading."`
	Text        string                    `arg:"text" default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning." help:"The words under it."`
	Newline     bool                      `arg:"newline" default:"false" help:"End with a newline."`
}

func banner(_ context.Context, _ *render.Scope, args *bannerArgs) (value.Value, error) {
	size := utf8.RuneCountInString
	comment := args.CommentChar
	left, right := strings.TrimRight(comment, " \t"), strings.TrimSpace(comment)
	width := int(min(max(args.Width, 0), maxBannerWidth+1))
	room := width - size(left) - size(right) - 2
	if room < 1 || width > maxBannerWidth {
		return nil, fmt.Errorf("width must leave room for text, and be at most %d", maxBannerWidth)
	}
	if len(args.Title)+len(args.Text) > maxBannerText {
		return nil, fmt.Errorf("title and text have at most %d bytes", maxBannerText)
	}
	spaces := func(count int) string { return strings.Repeat(" ", max(count, 0)) }
	row := func(line string, before int) string {
		return left + spaces(1+before) + line + spaces(room-before-size(line)+1) + right
	}
	border := comment + strings.Repeat(fmt.Sprintf("%.1s", args.BorderChar), room+2) + right
	gap := comment + spaces(width-2*size(comment)) + comment

	lines := []string{border, gap}
	for _, line := range wrap(args.Title, room) {
		// Python puts the odd space on the left when the width is odd.
		spare := room - size(line)
		lines = append(lines, row(line, spare/2+spare&room&1))
	}
	lines = append(lines, gap)
	for _, line := range wrap(args.Text, room) {
		lines = append(lines, row(line, 0))
	}
	lines = append(lines, border)
	if args.BlockStart.Given {
		lines = slices.Insert(lines, 0, args.BlockStart.Value)
	}
	if args.BlockEnd.Given {
		lines = append(lines, args.BlockEnd.Value)
	}
	if args.Newline {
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
		unicode.IsLetter(text[at-3]) && unicode.IsLetter(text[at-2]) &&
		unicode.IsLetter(text[at]) && unicode.IsLetter(text[at+1])
}
