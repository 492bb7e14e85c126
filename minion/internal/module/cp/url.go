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
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

func (c copier) getURL(ctx context.Context, call *module.Call, args *getURLArgs) (value.Value, error) {
	sources := c.Scopes.Sources()
	defer sources.Close()
	found, err := sources.Find(ctx, fetch.Request{
		Source: args.Path, Env: args.Env, Hash: args.Hash.Value, SkipVerify: !args.Hash.Given,
	})
	if err != nil {
		return nil, err
	}
	wantsContent := args.Dest == value.None{}
	toCache := !wantsContent && value.AsText(args.Dest) == ""
	if toCache && found.Path == "" && !args.Hash.Given {
		return nil, errors.New("the cache keeps a download only by its digest: give source_hash, or dest")
	}
	local, err := found.Local(ctx)
	switch {
	case err != nil || toCache:
		return value.TextOrBytes(local), err
	case wantsContent:
		text, err := safefs.Read(ctx, local, c.MaxOutput())
		return value.TextOrBytes(text), err
	}
	dest, err := destinationOf(ctx, call, found, value.AsText(args.Dest), args.Makedirs)
	if err != nil {
		return nil, err
	}
	return value.TextOrBytes(dest), installCopy(ctx, dest, local)
}

func (c copier) getTemplate(ctx context.Context, call *module.Call, args *getTemplateArgs) (value.Value, error) {
	sources := c.Scopes.Sources()
	defer sources.Close()
	found, err := sources.Find(ctx, fetch.Request{Source: args.Path, Env: args.Env, SkipVerify: true})
	if err != nil {
		return nil, err
	}
	dest, err := destinationOf(ctx, call, found, args.Dest, args.Makedirs)
	if err != nil {
		return nil, err
	}
	local, err := found.Local(ctx)
	if err != nil {
		return nil, err
	}
	template, err := safefs.Read(ctx, local, c.MaxOutput())
	if err != nil {
		return nil, err
	}
	variables := args.Variables
	more, _ := variables.Get("context")
	if more, isMap := more.(*value.Map); isMap {
		for key, item := range more.All() {
			variables.Put(key, item)
		}
	}
	origin := render.File{Env: cmp.Or(found.Env, args.Env), Path: cmp.Or(found.Path, found.Shown)}
	text, err := c.Scopes.Render(ctx, call, origin, []byte(template), variables)
	if err != nil {
		return nil, err
	}
	return value.TextOrBytes(dest), install(ctx, dest, content{from: strings.NewReader(text), size: int64(len(text)), perm: 0o666})
}

func destinationOf(ctx context.Context, call *module.Call, found *fetch.File, dest string, makedirs bool) (string, error) {
	dest, err := safefs.Resolve(ctx, call.Tree.Users(), dest)
	if err != nil {
		return "", err
	}
	withoutQuery, _, _ := strings.Cut(found.Shown, "?")
	return destination(dest, cmp.Or(filepath.ToSlash(found.Path), withoutQuery), makedirs)
}
