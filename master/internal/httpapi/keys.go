package httpapi

import (
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/glob"
	"brine/jobs"
	"brine/master/internal/fleet"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	maxTokenUses     = 1_000_000
	maxTokenLifetime = 366 * 24 * time.Hour
)

func (s *Server) listMinions(*call) ([]api.Minion, error) {
	minions := []api.Minion{}
	for _, status := range s.Fleet.Statuses() {
		minion := api.Minion{ID: status.ID, Connected: status.Connected, Version: status.Version, Address: status.Address, SignIns: status.SignIns}
		if !status.LastSeen.IsZero() {
			minion.LastSeen = new(status.LastSeen.UTC())
		}
		if status.Conflict != nil {
			minion.Conflict = &api.Conflict{Address: status.Conflict.Address, Time: status.Conflict.Time.UTC()}
		}
		minions = append(minions, minion)
	}
	return minions, nil
}

func (s *Server) listKeys(*call) ([]api.Key, error) {
	keys := []api.Key{}
	for _, key := range s.Fleet.Keys() {
		keys = append(keys, api.Key{
			KeyRef: api.KeyRef{ID: key.ID, Finger: key.Key.Fingerprint().String()},
			State:  string(key.State), Address: key.Address, Since: key.Since.UTC(),
		})
	}
	return keys, nil
}

func (s *Server) changeKeys(action fleet.Action) func(*call, *api.KeyChange) (api.KeysChanged, error) {
	return func(c *call, request *api.KeyChange) (api.KeysChanged, error) {
		refs := make([]fleet.KeyRef, len(request.Keys))
		for i, key := range request.Keys {
			var err error
			if refs[i].ID, err = jobs.ParseMinionID(string(key.ID)); err == nil {
				refs[i].Finger, err = proto.ParseFingerprint(key.Finger)
			}
			if err != nil {
				return api.KeysChanged{}, api.Errorf(api.CodeInvalid, "%v", err)
			}
		}
		withdrawn, err := s.Fleet.ChangeKeys(action, refs, c.operator.Name())
		if len(withdrawn) > 0 {
			// If this fails, the dispatcher's next sweep does the same.
			_ = s.Dispatcher.Withdraw(withdrawn)
		}
		if err != nil || action != fleet.Delete {
			return api.KeysChanged{}, err
		}
		return api.KeysChanged{Warning: s.wayBackIn(withdrawn)}, nil
	}
}

func (s *Server) wayBackIn(deleted []jobs.MinionID) string {
	if len(deleted) > 0 && s.Config().AutoAccept {
		return "auto_accept is on, so a minion that is still running is accepted again at once: to keep it out, use `ctl key reject --include-accepted`"
	}
	for _, token := range s.Fleet.Tokens() {
		if slices.ContainsFunc(deleted, func(id jobs.MinionID) bool { return glob.Match(token.Pattern, string(id)) }) {
			return "a host that has the join token " + fleet.TokenName(token) + " can still join with a new key: see `ctl key token list`"
		}
	}
	return ""
}

func describeToken(token store.Token) api.Token {
	return api.Token{Name: fleet.TokenName(token), Pattern: token.Pattern, UsesLeft: token.UsesLeft, Expires: token.Expires.UTC()}
}

func (s *Server) listTokens(*call) ([]api.Token, error) {
	tokens := []api.Token{}
	for _, token := range s.Fleet.Tokens() {
		tokens = append(tokens, describeToken(token))
	}
	return tokens, nil
}

func (s *Server) issueToken(c *call, request *api.TokenRequest) (api.Token, error) {
	switch {
	case request.Pattern == "" || len(request.Pattern) > jobs.MaxMinionID:
		return api.Token{}, api.Errorf(api.CodeInvalid, "the id pattern must be a glob of 1 to %d bytes, such as 'web*'", jobs.MaxMinionID)
	case request.Uses < 1 || request.Uses > maxTokenUses:
		return api.Token{}, api.Errorf(api.CodeInvalid, "the number of uses must be from 1 to %d", maxTokenUses)
	case request.Lifetime <= 0 || request.Lifetime > api.SecondsOf(maxTokenLifetime):
		return api.Token{}, api.Errorf(api.CodeInvalid, "a token must expire after more than no time and at most a year")
	}
	secret, token, err := s.Fleet.IssueToken(request.Pattern, request.Uses, request.Lifetime.Duration())
	if err != nil {
		return api.Token{}, err
	}
	described := describeToken(token)
	s.Log.Info().Str("name", described.Name).Str("id_pattern", token.Pattern).Str("user", c.operator.Name()).Msg("an operator made a join token")
	described.Secret = secret
	return described, nil
}

func (s *Server) revokeToken(c *call) (api.Empty, error) {
	return api.Empty{}, s.Fleet.RevokeToken(c.PathValue("name"))
}

func (s *Server) listMasterKeys(*call) ([]api.MasterKey, error) {
	var keys []api.MasterKey
	for i, key := range s.Fleet.MasterKeys() {
		keys = append(keys, api.MasterKey{
			Finger: key.Finger.String(), Current: i == 0,
			NeededBy: append([]jobs.MinionID{}, key.NeededBy...), JoinTokens: key.Tokens,
		})
	}
	return keys, nil
}

func (s *Server) rotate(c *call) ([]api.MasterKey, error) {
	if err := s.Fleet.Rotate(c.operator.Name()); err != nil {
		return nil, err
	}
	return s.listMasterKeys(c)
}

func (s *Server) retire(c *call, request *api.Retirement) (api.Empty, error) {
	finger, err := proto.ParseFingerprint(request.Finger)
	if err != nil {
		return api.Empty{}, api.Errorf(api.CodeInvalid, "%v", err)
	}
	return api.Empty{}, s.Fleet.Retire(finger, request.Force, c.operator.Name())
}
