package cp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/safefs"
)

func (m module) getURL(ctx context.Context, call *registry.Call) (value.Value, error) {
	sources := m.Scopes.Sources()
	defer sources.Close()
	found, err := sources.Find(ctx, fetch.Request{
		Source: call.Text("path"), Env: call.Text("saltenv"), Hash: call.Text("source_hash"), SkipVerify: !call.Has("source_hash"),
	})
	if err != nil {
		return nil, err
	}
	wantsContent := call.Value("dest") == value.None{}
	toCache := !wantsContent && call.Text("dest") == ""
	if toCache && found.Path == "" && !call.Has("source_hash") {
		return nil, errors.New("the cache keeps a download only by its digest: give source_hash, or dest")
	}
	local, err := found.Local(ctx)
	switch {
	case err != nil || toCache:
		return value.TextOrBytes(local), err
	case wantsContent:
		text, err := safefs.Read(ctx, local, m.MaxOutput())
		return value.TextOrBytes(text), err
	}
	dest, err := destinationOf(ctx, call, found)
	if err != nil {
		return nil, err
	}
	return value.TextOrBytes(dest), installCopy(ctx, dest, local)
}

func (m module) getTemplate(ctx context.Context, call *registry.Call) (value.Value, error) {
	if call.Text("template") != "jinja" {
		return nil, errors.New("template must be jinja, the one language that Brine renders")
	}
	sources := m.Scopes.Sources()
	defer sources.Close()
	found, err := sources.Find(ctx, fetch.Request{Source: call.Text("path"), Env: call.Text("saltenv"), SkipVerify: true})
	if err != nil {
		return nil, err
	}
	dest, err := destinationOf(ctx, call, found)
	if err != nil {
		return nil, err
	}
	local, err := found.Local(ctx)
	if err != nil {
		return nil, err
	}
	template, err := safefs.Read(ctx, local, m.MaxOutput())
	if err != nil {
		return nil, err
	}
	variables := call.Keywords()
	more, _ := variables.Get("context")
	if more, isMap := more.(*value.Map); isMap {
		for key, item := range more.All() {
			variables.Put(key, item)
		}
	}
	origin := render.File{Env: cmp.Or(found.Env, call.Text("saltenv")), Path: cmp.Or(found.Path, found.Shown)}
	text, err := m.Scopes.Render(ctx, call, origin, []byte(template), variables)
	if err != nil {
		return nil, err
	}
	return value.TextOrBytes(dest), install(ctx, dest, content{from: strings.NewReader(text), size: int64(len(text)), perm: 0o666})
}

func destinationOf(ctx context.Context, call *registry.Call, found *fetch.File) (string, error) {
	dest, err := localPath(ctx, call, "dest")
	if err != nil {
		return "", err
	}
	withoutQuery, _, _ := strings.Cut(found.Shown, "?")
	return destination(call, dest, cmp.Or(filepath.ToSlash(found.Path), withoutQuery))
}
