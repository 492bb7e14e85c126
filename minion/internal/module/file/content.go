package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/textedit"
)

// maxTemplate bounds a source that is rendered, or that an edit adds to a file.
const maxTemplate = 16 << 20

// content is what a file is to hold: a source, which is fetched only if need be, or else a text.
type content struct {
	source *fetch.File
	text   string
}

type textReader struct{ *strings.Reader }

func (textReader) Close() error { return nil }

func (c *content) open(ctx context.Context) (io.ReadSeekCloser, error) {
	if c.source == nil {
		return textReader{strings.NewReader(c.text)}, nil
	}
	path, err := c.source.Local(ctx)
	if err != nil {
		return nil, err
	}
	return safefs.Open(ctx, path)
}

// isIn reports whether the regular file at a place has the content.
func (c *content) isIn(ctx context.Context, place *safefs.Place) (bool, error) {
	if c.source != nil {
		return c.source.SameAs(ctx, place.Path)
	}
	held, err := head(ctx, place.Open, len(c.text))
	return held == c.text, err
}

// head returns all of a file if it is within limit, and otherwise one byte more than that.
func head(ctx context.Context, open func(context.Context) (io.ReadSeekCloser, error), limit int) (string, error) {
	from, err := open(ctx)
	if err != nil {
		return "", err
	}
	defer from.Close()
	start, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	return string(start), err
}

// findSource returns the first of the sources that exists. request has what is common to them.
func (t *task) findSource(ctx context.Context, sources function.Sources, request fetch.Request) (*fetch.File, error) {
	request.Env, request.Target = t.File.Env, t.path
	requests := make([]fetch.Request, len(sources))
	for i, each := range sources {
		requests[i] = request
		requests[i].Source, requests[i].Hash = each.Source, cmp.Or(each.Hash, request.Hash)
	}
	return t.Sources.First(ctx, requests)
}

// checkTemplate accepts the name of a template language, or none.
func checkTemplate(language string) error {
	if language != "" && language != "jinja" {
		return fmt.Errorf("there is no template language %.40q: Brine renders only jinja", language)
	}
	return nil
}

// layers are the maps of variables that a state gives its template, of which a later one wins.
// They are nil if the state's content is not a template.
type layers []*value.Map

// sourceContent returns a source's content, rendered if there are layers. A binary file is never rendered.
func (t *task) sourceContent(
	ctx context.Context, found *fetch.File, given layers, variables func() *value.Map,
) (*content, error) {
	plain := &content{source: found}
	if given == nil {
		return plain, nil
	}
	template, err := head(ctx, plain.open, maxTemplate)
	if err != nil || textedit.IsBinary(template) {
		return plain, err
	} else if len(template) > maxTemplate {
		return nil, fmt.Errorf("%s is over %d MiB, which is too large for a template", found.Shown, maxTemplate>>20)
	}
	origin := render.File{Env: found.Env, Path: found.Path, SLS: t.File.SLS}
	if found.Env == "" {
		origin.Env, origin.Path = t.File.Env, found.Shown
	}
	rendered, err := t.render(ctx, origin, template, given, variables())
	return &content{text: rendered}, err
}

// render renders a template with variables, to which it first adds the layers.
func (t *task) render(
	ctx context.Context, origin render.File, template string, given layers, variables *value.Map,
) (string, error) {
	for _, layer := range given {
		for key, item := range layer.All() {
			variables.Put(key, value.Clone(item)) // A template may change what it gets.
		}
	}
	rendered, err := t.Scope.Text(ctx, origin, []byte(template), variables)
	if err == nil || !t.hidesContent || ctx.Err() != nil {
		return rendered, err
	}
	// The cause may quote the template, or one of its values.
	place := render.Place{Env: origin.Env, Path: origin.Path}
	if fault, ok := errors.AsType[*render.Error](err); ok {
		place = fault.Place
	}
	return "", fmt.Errorf("%s: the template failed; set show_changes to True to see why", place)
}

// sourceVariables are what the template of a managed file learns about its state.
func sourceVariables(path string, found *fetch.File, wanted rights) *value.Map {
	variables := change("name", path).Set("source", value.TextOrBytes(found.Shown))
	for _, name := range []string{"user", "group", "mode", "attrs"} {
		variables.Set(name, value.None{})
	}
	return wanted.describe(variables, wanted.Rights)
}

// keptMode returns the mode of a source, for `mode: keep`. A download has none.
func keptMode(found *fetch.File) *fs.FileMode {
	if found.Mode == 0 {
		return nil
	}
	return new(found.Mode & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky))
}

// takeSource makes a source the content of a wanted file.
func (t *task) takeSource(
	ctx context.Context, wanted *wantedFile, found *fetch.File, given layers, keepMode bool,
) (err error) {
	variables := func() *value.Map { return sourceVariables(wanted.path, found, wanted.rights) }
	wanted.content, err = t.sourceContent(ctx, found, given, variables)
	if keepMode {
		wanted.Mode = keptMode(found)
	}
	return err
}
