package operator

import (
	"fmt"
	"slices"
	"time"

	"brine/internal/api"
	"brine/master/internal/gate"
	"brine/master/internal/keys"
	"brine/master/internal/store"
)

const (
	maxTokenPattern  = 1 << 10
	maxTokenUses     = 1_000_000
	maxTokenLifetime = 366 * 24 * time.Hour
)

func describeToken(token store.Token) api.Token {
	return api.Token{
		Name: keys.TokenName(token), Pattern: token.Pattern, UsesLeft: token.UsesLeft, Expires: token.Expires.UTC(),
	}
}

// JoinTokens lists the valid join tokens.
func (s *Service) JoinTokens(p gate.Principal) ([]api.Token, error) {
	if !p.MayOnKeys(gate.JoinTokens) {
		return nil, s.Gate.Deny(p, store.Audit{Action: "join_token.list"}, "list join tokens")
	}
	tokens := []api.Token{}
	for _, token := range s.Registry.Tokens() {
		tokens = append(tokens, describeToken(token))
	}
	return tokens, nil
}

// IssueJoinToken makes a join token.
func (s *Service) IssueJoinToken(p gate.Principal, request *api.TokenRequest) (issued api.Token, err error) {
	record := store.Audit{
		Action: "join_token.create", Target: request.Pattern, Detail: fmt.Sprintf("uses: %d", request.Uses),
	}
	switch {
	case !p.MayOnKeys(gate.JoinTokens):
		return api.Token{}, s.Gate.Deny(p, record, "make join tokens")
	case len(request.Pattern) > maxTokenPattern:
		return api.Token{}, api.Errorf(api.CodeInvalid, "the id pattern can have at most %d bytes", maxTokenPattern)
	case !keys.NamesIDs(request.Pattern):
		return api.Token{}, api.Errorf(api.CodeInvalid, "a token must name its ids, or its holder could take "+
			"any free id and get that id's pillar: give globs that each spell out a part of the name, "+
			"as in --id 'web*' or --id 'web*,lb?'")
	case request.Uses < 1 || request.Uses > maxTokenUses:
		return api.Token{}, api.Errorf(api.CodeInvalid, "the number of uses must be from 1 to %d", maxTokenUses)
	case request.Lifetime <= 0 || request.Lifetime > api.SecondsOf(maxTokenLifetime):
		return api.Token{}, api.Errorf(api.CodeInvalid,
			"a token must expire after more than no time and at most a year")
	}
	err = s.Audit.Do(p.Sign(record), func() error {
		secret, token, err := s.Registry.IssueToken(request.Pattern, request.Uses, request.Lifetime.Duration())
		issued = describeToken(token)
		issued.Secret = secret
		return err
	})
	return issued, err
}

// RevokeJoinToken deletes the join token of that name.
func (s *Service) RevokeJoinToken(p gate.Principal, name string) error {
	record := store.Audit{Action: "join_token.revoke"}
	// Anything else may be the token's secret, given by mistake.
	if slices.ContainsFunc(s.Registry.Tokens(), func(token store.Token) bool { return keys.TokenName(token) == name }) {
		record.Subject = name
	}
	if !p.MayOnKeys(gate.JoinTokens) {
		return s.Gate.Deny(p, record, "revoke join tokens")
	}
	return s.Audit.Do(p.Sign(record), func() error { return s.Registry.RevokeToken(name) })
}
