// Package scope gives a job what templates see: the minion's grains, pillar,
// configuration, files and functions.
package scope

import (
	"context"
	"errors"

	"brine/internal/render"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/source"
)

// Request says what a scope is for.
type Request struct {
	// Env and PillarEnv replace the configured saltenv and pillarenv, unless empty.
	Env, PillarEnv string
	// Pillar, if set, is laid over the minion's, for this scope only.
	Pillar *value.Map
	// FreshPillar has the pillar rendered anew, and NoPillar leaves it empty.
	FreshPillar, NoPillar bool
}

// Opener makes scopes. It is safe for any number of goroutines.
type Opener struct{}

// Open returns a scope whose Host runs functions within call's job. Opts has the
// settings in force, among them saltenv (None unless set), state_top, test and failhard.
// The caller closes the sources, which are the scope's Files.
func (o *Opener) Open(ctx context.Context, call *registry.Call, request Request) (*render.Scope, *source.Sources, error) {
	return nil, nil, errors.New("scope: not written yet")
}
