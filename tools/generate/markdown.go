package main

import (
	"fmt"
	"regexp"
	"strings"
)

// page builds a Markdown page from blocks, with a blank line between them.
type page struct{ blocks []string }

// newPage starts a page with its title, and a comment that tells a contributor where to make a change.
func newPage(title, source string) *page {
	return &page{blocks: []string{
		"# " + title, "<!-- `make generate` writes this page. To change it, edit " + source + ". -->",
	}}
}

func (p *page) String() string { return strings.Join(p.blocks, "\n\n") + "\n" }

// add appends the blocks that are not empty.
func (p *page) add(blocks ...string) {
	for _, block := range blocks {
		if block = strings.TrimSpace(block); block != "" {
			p.blocks = append(p.blocks, block)
		}
	}
}

func (p *page) code(language, text string) {
	if text != "" {
		p.add("```" + language + "\n" + text + "\n```")
	}
}

// table appends nothing if there are no rows.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := []string{tableRow(header), strings.Repeat("|---", len(header)) + "|"}
	for _, row := range rows {
		lines = append(lines, tableRow(row))
	}
	p.add(strings.Join(lines, "\n"))
}

func tableRow(cells []string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return row
}

func code(text string) string { return "`" + text + "`" }

// codes returns the words as code, with commas between.
func codes(words []string) string { return code(strings.Join(words, "`, `")) }

var (
	// markup matches a span of code, or else a character that Markdown could take for markup.
	markup = regexp.MustCompile("`[^`]*`|" + `[\\*<\[]|\b_|_\b`)
	// notInAnchor matches what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

// escape turns help, which is plain text with some words in backticks, into Markdown.
func escape(text string) string {
	return markup.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "`") {
			return match
		}
		return `\` + match
	})
}

// link leads to a heading of the same page.
func link(text, heading string) string {
	anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	return fmt.Sprintf("[%s](#%s)", text, anchor)
}
