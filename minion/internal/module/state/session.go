package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"brine/minion/internal/module"

	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/language/top"
	"brine/internal/value"
	"brine/minion/internal/extension"
	"brine/minion/internal/fetch"
	"brine/minion/internal/scope"
)

// maxFaultsShown bounds the faults of one answer.
const maxFaultsShown = 200

// refusal is why nothing was run. It is returned as a list of texts, which is how Salt's users tell it from results.
type refusal []string

func (r refusal) Error() string { return strings.Join(r, "\n") }

// refuse returns nil if none of the findings is fatal.
func refuse(findings []sls.Finding) error {
	var faults refusal
	for _, finding := range findings {
		if finding.Fatal {
			faults = append(faults, strings.ToValidUTF8(finding.String(), "\uFFFD"))
		}
	}
	if more := len(faults) - maxFaultsShown; more > 0 {
		faults = append(faults[:maxFaultsShown], fmt.Sprintf("... and %d more", more))
	}
	if len(faults) == 0 {
		return nil
	}
	return faults
}

// answer turns an error that kept a run from starting into Salt's form for it: a list of texts.
func answer(ctx context.Context, call *module.Call, result value.Value, err error) (value.Value, error) {
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		call.Retcode = 0
		return nil, ctx.Err()
	}
	texts, isRefusal := errors.AsType[refusal](err)
	if !isRefusal {
		texts = refusal{strings.ToValidUTF8(err.Error(), "\uFFFD")}
	}
	call.Retcode = cmp.Or(call.Retcode, retcodeRefused)
	return value.TextList(texts), nil
}

// session is what one call renders with.
type session struct {
	*module.Call
	scopes  *scope.Opener
	request scope.Request
	scope   *render.Scope
	sources *fetch.Sources
	test    bool

	extensions *extension.Manager
	// synced is zero unless the run has synced.
	synced extension.Outcome
}

// open returns a session, whose sources the caller closes. alwaysTest overrides args.Test.
func (m *runner) open(
	ctx context.Context, call *module.Call, args sessionArgs, alwaysTest bool,
) (s *session, err error) {
	s = &session{Call: call, scopes: m.Scopes, extensions: m.Extensions}
	s.request = scope.Request{Env: args.SaltEnv, PillarEnv: args.PillarEnv, FreshPillar: true}
	if args.Pillar.Len() > 0 {
		s.request.Pillar = args.Pillar
	}
	if s.scope, s.sources, err = m.Scopes.Open(ctx, call, s.request); err != nil {
		// Only the pillar can keep a scope from opening.
		call.Retcode = retcodePillar
		return nil, err
	}
	s.test = alwaysTest || args.Test.Or(s.setting("test") != "")
	s.scope.Opts.Set("test", value.Bool(s.test))
	return s, nil
}

// setting returns "" for one that is not set, or is false.
func (s *session) setting(name string) string {
	if item, found := s.scope.Opts.Get(name); found && value.Truthy(item) {
		return value.Str(item)
	}
	return ""
}

func (s *session) named(mods []string) []top.Entry { return sls.Named(s.scope.Env, mods...) }

// fromTop returns nothing if there is no top file.
func (s *session) fromTop(ctx context.Context) ([]top.Entry, error) {
	entries, err := top.Match(ctx, s.scope, cmp.Or(s.setting("state_top"), "top.sls"), s.setting("saltenv"))
	if _, inFile := errors.AsType[*render.Error](err); !inFile && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func (s *session) reload(ctx context.Context, grains, pillar bool) error {
	if grains {
		if _, _, err := s.scope.Call(ctx, "saltutil.refresh_grains", nil, nil); err != nil {
			return err
		}
	}
	if !pillar {
		return nil
	}
	fresh, err := s.scopes.FreshPillar(ctx, s.Call, s.request)
	if err != nil {
		return err
	}
	// In place, since templates that were loaded hold the map.
	*s.scope.Pillar = *fresh
	return nil
}
