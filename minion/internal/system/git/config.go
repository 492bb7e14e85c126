package git

import (
	"context"
	"slices"
	"strings"
)

// Config is one file of git's settings.
type Config struct{ git Git }

// Config returns the settings of the repository in a folder, or the user's own if folder is empty.
func (g Git) Config(folder string) Config {
	scope := "--local"
	if folder == "" {
		scope = "--global"
	}
	g.tool.Dir, g.tool.Argv = folder, append(slices.Clip(g.tool.Argv), "config", scope)
	return Config{g}
}

// Get returns the values of a key.
func (c Config) Get(ctx context.Context, key string) ([]string, error) {
	return c.list(ctx, "--null", "--get-all", "--", key)
}

// Set replaces the values of a key with one or more.
func (c Config) Set(ctx context.Context, key string, values []string) error {
	action := "--replace-all"
	for _, text := range values {
		if err := c.git.run(ctx, action, "--", key, text); err != nil {
			return err
		}
		action = "--add"
	}
	return nil
}

// Find returns the keys that match a regular expression, in the file's order, and their values.
// filter is empty, or one regular expression for the values.
func (c Config) Find(ctx context.Context, pattern string, filter ...string) ([]string, map[string][]string, error) {
	items, err := c.list(ctx, append([]string{"--null", "--get-regexp", "--", pattern}, filter...)...)
	var keys []string
	values := map[string][]string{}
	for _, item := range items {
		key, text, _ := strings.Cut(item, "\n")
		if values[key] = append(values[key], text); len(values[key]) == 1 {
			keys = append(keys, key)
		}
	}
	return keys, values, err
}

// Unset removes the values of a key. filter is as for Find.
func (c Config) Unset(ctx context.Context, key string, filter ...string) error {
	return c.git.run(ctx, append([]string{"--unset-all", "--", key}, filter...)...)
}

func (c Config) list(ctx context.Context, args ...string) ([]string, error) {
	output, _, err := c.git.tool.Ask(ctx, args...)
	items := strings.Split(output, "\x00")
	return items[:len(items)-1], err
}
