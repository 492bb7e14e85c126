package secret

import (
	"slices"
	"strings"

	"brine/internal/value"
)

// Hidden is the text that replaces a secret.
const Hidden = "<hidden>"

// HunkStart is in every text that holds a unified diff.
const HunkStart = "@@ -"

var (
	hunkHeader = lazily(`^@@ -\d+(,\d+)? \+\d+(,\d+)? @@`)
	// setting finds the key and the value of a line such as password=x, "token": "x", or export PASSWORD=x.
	setting = lazily(`^[- ][\s#;-]*(?:\w+[ \t]+)?["'$]?([\w.-]+)["']?[ \t]*(?:=>|[=:])[ \t]*(\S.*?)\s*$`)
)

// Mask hides the secrets of some sets, none of which is nil. An empty one hides nothing.
type Mask []*Set

// With returns a mask that also has a set, which may be nil.
func (m Mask) With(set *Set) Mask {
	if set == nil {
		return m
	}
	return append(slices.Clip(m), set)
}

// HasSecrets is false for a mask that can change only diffs.
func (m Mask) HasSecrets() bool {
	return slices.ContainsFunc(m, func(set *Set) bool { return len(set.needles) > 0 })
}

// Text hides the secrets in a text. If a hunk of a unified diff holds a secret, the lines that the hunk removes are
// hidden too, since they hold the previous secret. In every hunk, an old value under a key that names a secret is
// also hidden, since it may be a secret that this mask never knew.
func (m Mask) Text(text string) string {
	if !strings.Contains(text, HunkStart) {
		return m.plain(text)
	}
	var out strings.Builder
	for text != "" {
		var before, hunk string
		before, hunk, text = cutHunk(text)
		out.WriteString(m.plain(before))
		out.WriteString(m.hunk(hunk))
	}
	return out.String()
}

// cutHunk splits a text around the lines of its first hunk.
func cutHunk(text string) (before, hunk, after string) {
	start, end := -1, 0
	for line := range strings.Lines(text) {
		if start >= 0 && !strings.ContainsAny(line[:1], " +-\\") {
			break
		}
		if end += len(line); start < 0 && hunkHeader().MatchString(line) {
			start = end
		}
	}
	if start < 0 {
		return text, "", ""
	}
	return text[:start], text[start:end], text[end:]
}

func (m Mask) hunk(hunk string) string {
	masked := m.plain(hunk)
	holdsSecret := masked != hunk
	var out strings.Builder
	for line := range strings.Lines(masked) {
		if content := strings.TrimSuffix(line, "\n"); holdsSecret && len(content) > 1 && content[0] == '-' {
			line = "-" + Hidden + line[len(content):]
		}
		out.WriteString(m.earlierSetting(line))
	}
	return out.String()
}

// earlierSetting hides the value in a line that a diff removes or keeps, if its key names a secret.
func (m Mask) earlierSetting(line string) string {
	at := setting().FindStringSubmatchIndex(line)
	if at == nil {
		return line
	}
	key, given := line[at[2]:at[3]], strings.Trim(line[at[4]:at[5]], `"',;{[|>`)
	if isSwitch(given) || strings.Contains(line, Hidden) || namesLocation(key, value.Text(given)) ||
		!slices.ContainsFunc(m, func(set *Set) bool { return set.keys.Names(key) }) {
		return line
	}
	return line[:at[4]] + Hidden + line[at[5]:]
}

func (m Mask) plain(text string) string {
	if !m.HasSecrets() {
		return text
	}
	// Most texts hold no secret, and are not copied.
	for at := range len(text) {
		for _, set := range m {
			if set.mayStart(text, at) && set.lengthAt(text, at) > 0 {
				return string(m.advance([]byte(text[:at]), text, &cursor{next: at}, false))
			}
		}
	}
	return text
}

// cursor is how far a text has been searched, and where the last secret in it ends.
type cursor struct{ next, hiddenTo int }

// advance appends the masked text from the cursor on. Secrets that overlap become one. If more is to come,
// it stops where a secret may be starting.
func (m Mask) advance(out []byte, text string, place *cursor, more bool) []byte {
	copied := max(place.next, place.hiddenTo)
search:
	for ; place.next < len(text); place.next++ {
		at, length := place.next, 0
		for _, set := range m {
			if !set.mayStart(text, at) {
				continue
			}
			if more && set.awaits(text[at:]) {
				break search
			}
			length = max(length, set.lengthAt(text, at))
		}
		if length == 0 {
			continue
		}
		if at >= place.hiddenTo {
			out = append(append(out, text[copied:at]...), Hidden...)
		}
		place.hiddenTo = max(place.hiddenTo, at+length)
		copied = place.hiddenTo
	}
	return append(out, text[copied:max(copied, place.next)]...)
}
