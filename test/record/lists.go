package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/value"
)

// recordList records the templates and calls in one JSON file. It skips any other kind of case.
func (r *recorder) recordList(ctx context.Context, path string) error {
	file, err := readObject(path)
	if err != nil {
		return err
	}
	s := setup{
		id:     stateMinion,
		opts:   field[*value.Map](file, "opts"),
		grains: field[*value.Map](file, "grains"),
		pillar: field[*value.Map](file, "pillar"),
		files:  field[*value.Map](file, "files"),
		seed:   field[*value.Map](file, "seed"),
	}
	started, write := false, false
	for at, item := range items(file, "cases") {
		c, _ := item.(*value.Map)
		name := fmt.Sprintf("%s:%d", filepath.Base(path), at+1)
		if pick(c, "template", "call").Len() == 0 || !r.selected.MatchString(name) {
			continue
		}
		if _, isJinjas := c.Get("expected"); isJinjas {
			return fmt.Errorf("case %d has \"expected\", so it was recorded from Jinja2 and not from Salt", at+1)
		}
		if !started {
			if _, err := r.saltVersion(ctx, s); err != nil {
				return err
			}
			started = true
		}
		record := r.call
		if _, isTemplate := c.Get("template"); isTemplate {
			record = r.render
		}
		got, err := record(ctx, s, c)
		if err != nil {
			return fmt.Errorf("case %d: %w", at+1, err)
		}
		if r.compare(name, pick(c, "want", "fails"), got) {
			write = true
			c.Delete(value.Text("want"))
			c.Delete(value.Text("fails"))
			for key, part := range got.All() {
				c.Put(key, part)
			}
		}
	}
	if !write {
		return nil
	}
	return os.WriteFile(path, formatList(file.Set("salt_version", r.version)), 0o644)
}

// runOnce calls one function in a workspace of its own.
func (r *recorder) runOnce(ctx context.Context, s setup, words ...string) (result output, err error) {
	err = withWorkspace(s, func(w workspace) error {
		result, err = r.salt(ctx, w, words...)
		return err
	})
	if err == nil && result.status == 0 && result.answer() == nil {
		err = fmt.Errorf("salt-call printed no result: %s", result)
	}
	return result, err
}

func (r *recorder) render(ctx context.Context, s setup, c *value.Map) (*value.Map, error) {
	// A file keeps the template from Salt's parsing of arguments.
	const name = "recorded-template"
	template, _ := c.Get("template")
	s.id, s.files = templateMinion, copyOf(s.files).Set(name, template)
	result, err := r.runOnce(ctx, s, "slsutil.renderer", "salt://"+name, "default_renderer=jinja")
	if err != nil {
		return nil, err
	}
	if text, isText := result.answer().(value.Text); isText && result.status == 0 {
		return value.NewMap().Set("want", text), nil
	}
	if result.status == 0 {
		return nil, fmt.Errorf("the template gave no text: %s", result)
	}
	return value.NewMap().Set("want", value.None{}), nil
}

func (r *recorder) call(ctx context.Context, s setup, c *value.Map) (*value.Map, error) {
	var words []string
	for _, word := range items(c, "call") {
		text, isText := word.(value.Text)
		if !isText {
			return nil, fmt.Errorf("put quotes around %s: a call is the words of a command line", compact(word))
		}
		words = append(words, strings.ReplaceAll(string(text), rootMark, caseRoot))
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("a call is a list such as %s", `["test.echo", "hello"]`)
	}
	result, err := r.runOnce(ctx, s, words...)
	if err != nil {
		return nil, err
	}
	got, answer := value.NewMap(), result.answer()
	if result.status != 0 {
		got.Set("fails", value.Bool(true))
		if _, isMessage := answer.(value.Text); isMessage || answer == nil {
			return got, nil
		}
	}
	if fields, isMap := answer.(*value.Map); isMap {
		for _, key := range append([]value.Value{value.Text("pid")}, items(c, "omit")...) {
			fields.Delete(value.Text(value.Str(key)))
		}
	}
	return got.Set("want", answer), nil
}
