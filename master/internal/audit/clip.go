package audit

import "strings"

const cutMark = "..."

// Clip shortens text to about limit bytes, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(limit, 0)], "") + cutMark
}

// ClipWords is Clip for words together. It does not change the caller's.
func ClipWords(words []string, limit int) []string {
	for i, word := range words {
		if len(word) > limit {
			return append(words[:i:i], Clip(word, limit))
		}
		limit -= len(word) + 1
	}
	return words
}
