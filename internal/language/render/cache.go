package render

import (
	"sync"

	"brine/internal/language/jinja"
)

// Limits on a Cache. A parsed template takes some ten times the room of its source.
const (
	maxCachedTemplates = 4096
	maxCachedSource    = 8 << 20
)

// Cache keeps a limited number of parsed templates, by name and content, for any
// number of goroutines. The zero value is ready.
type Cache struct {
	mu        sync.Mutex
	templates map[cacheKey]*jinja.Template
	size      int
}

type cacheKey struct {
	name, source string
	syntax       jinja.Syntax
}

func (c *Cache) parse(name, source string, syntax jinja.Syntax) (*jinja.Template, error) {
	key := cacheKey{name, source, syntax}
	c.mu.Lock()
	template := c.templates[key]
	c.mu.Unlock()
	if template != nil {
		return template, nil
	}
	template, err := jinja.Parse(name, source, syntax)
	if err == nil && len(source) <= maxCachedSource/4 {
		c.add(key, template)
	}
	return template, err
}

func (c *Cache) add(key cacheKey, template *jinja.Template) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.templates[key] != nil {
		return
	}
	// Evict at random. Each run reads a tree in the same order, so evicting the oldest would miss every time.
	for other := range c.templates {
		if len(c.templates) < maxCachedTemplates && c.size+len(key.source) <= maxCachedSource {
			break
		}
		delete(c.templates, other)
		c.size -= len(other.source)
	}
	if c.templates == nil {
		c.templates = map[cacheKey]*jinja.Template{}
	}
	c.templates[key] = template
	c.size += len(key.source)
}

func (s *Scope) cache() *Cache {
	if s.Cache == nil {
		s.Cache = &Cache{}
	}
	return s.Cache
}
