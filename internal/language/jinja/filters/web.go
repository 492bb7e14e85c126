package filters

import (
	"html"
	"net/url"
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

func webFilters() python.Table {
	return python.Table{
		"escape": python.Define("", func(c *python.Call) value.Value { return c.Escape(c.Self) }),
		"forceescape": python.Define("", func(c *python.Call) value.Value {
			return c.Escape(value.Text(c.Str(c.Self)))
		}),
		"safe":      python.Define("", func(c *python.Call) value.Value { return python.Markup(c.Str(c.Self)) }),
		"striptags": python.Define("", stripTags),
		"urlencode": python.Define("", encodeURL),
		"xmlattr":   python.Define("autospace?", xmlAttributes),
		"urlize":    python.Define("trim_url_limit? nofollow? target? rel? extra_schemes?", urlize),
	}
}

func removeBetween(c *python.Call, text, open, end string) string {
	kept := c.Builder()
	for {
		before, rest, _ := strings.Cut(text, open)
		_, after, closed := strings.Cut(rest, end)
		if !closed {
			kept.Add(text)
			return kept.String()
		}
		kept.Add(before)
		text = after
	}
}

func stripTags(c *python.Call) value.Value {
	text := c.Str(c.Self)
	c.Step(len(text))
	text = removeBetween(c, removeBetween(c, text, "<!--", "-->"), "<", ">")
	words := c.Method(value.Text(" "), "join", c.Method(value.Text(text), "split"))
	return value.Text(c.Built(html.UnescapeString(c.Str(words))))
}

func queryEscape(c *python.Call, v value.Value) string {
	if data, ok := v.(value.Bytes); ok {
		v = value.Text(data)
	}
	text := c.Str(v)
	c.Walk(2 * len(text))
	return c.Built(url.QueryEscape(text))
}

func encodeURL(c *python.Call) value.Value {
	items := c.Self
	if entries, ok := items.(*value.Map); ok {
		items = &python.View{Map: entries, Kind: python.Pairs}
	} else if _, isText := python.AsText(items); isText || is[value.Bytes](c) || !python.IsIterable(items) {
		return value.Text(c.Replace(c.Replace(queryEscape(c, items), "+", "%20", -1), "%2F", "/", -1))
	}
	query, separator := c.Builder(), ""
	for item := range c.Iterate(items).All {
		pair := c.Unpack(item, 2)
		query.Add(separator, queryEscape(c, pair[0]), "=", queryEscape(c, pair[1]))
		separator = "&"
	}
	return value.Text(query.String())
}

func xmlAttributes(c *python.Call) value.Value {
	entries, ok := c.Self.(*value.Map)
	if !ok {
		wrongSubject(c, "a map")
	}
	attributes, separator := c.Builder(), ""
	if c.Flag("autospace", true) {
		separator = " "
	}
	for key := range c.Iterate(entries).All {
		item := c.Lookup(entries, key)
		if python.IsNone(item) || isUndefined(item) {
			continue
		}
		name := string(c.Escape(key))
		if strings.ContainsAny(name, " \t\n\r\f\v/=") {
			python.Fail("xmlattr: a key holds a space, / or =, which would start another attribute")
		}
		attributes.Add(separator, name, `="`, string(c.Escape(item)), `"`)
		separator = " "
	}
	return python.TextOrMarkup(attributes.String(), c.Escaping)
}
