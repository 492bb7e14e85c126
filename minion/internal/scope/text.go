package scope

import (
	"context"
	"errors"
	"path/filepath"

	"brine/minion/internal/module"

	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/fetch"
)

// callerKey has the *host through which a function was called.
type callerKey struct{}

// Render is Scope.Text for a function. Within a run it uses the run's scope, so that pillar= and saltenv= count.
func (o *Opener) Render(
	ctx context.Context, call *module.Call, file render.File, text []byte, variables *value.Map,
) (string, error) {
	if caller, isCalled := ctx.Value(callerKey{}).(*host); isCalled {
		if caller.scope == nil {
			return "", errors.New("template=jinja needs the pillar, so the pillar's own templates cannot use it")
		}
		return caller.scope.Text(ctx, file, text, variables)
	}
	scope, sources, err := o.Open(ctx, call, Request{Env: file.Env})
	if err != nil {
		return "", err
	}
	defer sources.Close()
	return scope.Text(ctx, file, text, variables)
}

// Sources returns what finds files as states do. The caller closes it.
func (o *Opener) Sources() *fetch.Sources {
	return fetch.New(o.Files(), filepath.Join(o.StateDir, downloadDir))
}
