package filters

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// maxLink is the length of the longest word that can become a link.
const maxLink = 8192

var (
	webAddress = sync.OnceValue(func() *regexp.Regexp {
		const (
			label = `[\pL\pN_%-]`
			named = `(https?://|www\.)(` + label + `+\.)*([a-z]{2,}|xn--[\w%]{2,})`
			bare  = `(` + label + `{2,}\.)+(com|net|int|edu|gov|org|info|mil)`
			ip    = `https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f]*:[\da-f:]+\])`
		)
		return regexp.MustCompile(`(?i)^(` + named + `|` + bare + `|` + ip + `)(:\d{1,5})?([/?#].*)?$`)
	})
	mailAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^.+@[\pL\pN_][\pL\pN_.-]*\.[\pL\pN_]+$`)
	})
)

// linker turns the addresses in escaped text into links.
type linker struct {
	*python.Call
	attributes string
	schemes    []value.Value
}

func urlize(c *python.Call) value.Value {
	l := linker{Call: c}
	c.Step(len(c.TextOr("rel", "")))
	rel := append(strings.Fields(c.TextOr("rel", "")), "noopener")
	if c.Flag("nofollow", false) {
		rel = append(rel, "nofollow")
	}
	slices.Sort(rel)
	l.attributes = ` rel="` + c.Show(value.Text(strings.Join(slices.Compact(rel), " ")), true) + `"`
	if c.Flag("target", false) {
		l.attributes += ` target="` + c.Show(c.Arg("target"), true) + `"`
	}
	if !python.IsNone(c.Arg("extra_schemes")) {
		l.schemes = c.Items(c.Arg("extra_schemes"))
	}
	inWord := func(char rune) bool { return !python.IsSpace(char) }
	return python.TextOrMarkup(c.MapWords(c.Show(c.Self, true), inWord, l.word), c.Escaping)
}

// word leaves the punctuation around an address outside its link, except for brackets that the address opens.
func (l linker) word(word string) string {
	if len(word) > maxLink {
		return word
	}
	l.Step(10 * len(word))
	rest := trimAny(word, strings.CutPrefix, "(", "&lt;", "<")
	address := trimAny(rest, strings.CutSuffix, ")", "&gt;", ">", ".", ",")
	for _, pair := range [][2]string{{"(", ")"}, {"<", ">"}, {"&lt;", "&gt;"}} {
		open := strings.Count(address, pair[0])
		if open <= strings.Count(address, pair[1]) {
			continue
		}
		for range open {
			if at := strings.Index(rest[len(address):], pair[1]); at >= 0 {
				address = rest[:len(address)+at+len(pair[1])]
			}
		}
	}
	return word[:len(word)-len(rest)] + l.link(address) + rest[len(address):]
}

func trimAny(text string, cut func(text, part string) (string, bool), parts ...string) string {
	for before := ""; len(before) != len(text); {
		before = text
		for _, part := range parts {
			text, _ = cut(text, part)
		}
	}
	return text
}

func (l linker) link(address string) string {
	anchor := func(target, attributes, label string) string {
		return `<a href="` + target + `"` + attributes + ">" + label + "</a>"
	}
	mailbox, isMailto := strings.CutPrefix(address, "mailto:")
	switch {
	case webAddress().MatchString(address):
		label := address
		if limit := l.Int("trim_url_limit", len(address)); l.Width(address) > limit {
			label = l.Str(l.Slice(value.Text(address), nil, value.Int(limit), nil)) + "..."
		}
		if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
			address = "https://" + address
		}
		return anchor(address, l.attributes, label)
	case (isMailto || (!strings.HasPrefix(address, "www.") && !strings.Contains(address, ":"))) &&
		mailAddress().MatchString(mailbox):
		return anchor("mailto:"+mailbox, "", mailbox)
	}
	for _, scheme := range l.schemes {
		l.Scan(len(address))
		if rest, ok := strings.CutPrefix(address, l.Str(scheme)); ok && rest != "" {
			return anchor(address, l.attributes, address)
		}
	}
	return address
}
