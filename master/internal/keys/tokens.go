package keys

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"brine/crypto"
	"brine/jobs"
	"brine/master/internal/store"
)

// MaxTokens caps the join tokens that are valid at once.
const MaxTokens = 50_000

// Errors from the calls on join tokens.
var (
	ErrNoToken       = errors.New("there is no such join token: see `ctl key token list`")
	ErrTooManyTokens = fmt.Errorf("there are already %d valid join tokens: revoke some", MaxTokens)
)

// TokenName is how operators refer to a token without its secret.
func TokenName(token store.Token) string { return hex.EncodeToString(token.Hash[:6]) }

func usable(token *store.Token, now time.Time) bool {
	return token.UsesLeft > 0 && now.Before(token.Expires)
}

// IssueToken makes a join token. This is the only time that its secret is known.
func (r *Registry) IssueToken(
	pattern string, uses int, lifetime time.Duration,
) (secret string, token store.Token, err error) {
	r.deciding.Lock()
	defer r.deciding.Unlock()
	now, made := time.Now(), crypto.NewJoinToken(r.Master.Keyring()[0].Fingerprint())
	token = store.Token{
		Hash: sha256.Sum256(made.Secret), Pattern: pattern, Expires: now.Add(lifetime), UsesLeft: uses,
		MasterKey: made.Master,
	}
	return made.Encode(), token, r.commit(&change{plan: func() (*store.Batch, error) {
		batch := &store.Batch{Tokens: []store.Token{token}}
		for hash, old := range r.tokens {
			if !usable(old, now) {
				batch.DeleteTokens = append(batch.DeleteTokens, hash)
			}
		}
		if len(r.tokens)-len(batch.DeleteTokens) >= MaxTokens {
			return nil, ErrTooManyTokens
		}
		return batch, nil
	}})
}

// Tokens lists the valid join tokens, those that expire first at the front.
func (r *Registry) Tokens() []store.Token {
	r.mu.Lock()
	defer r.mu.Unlock()
	var tokens []store.Token
	for _, token := range r.tokens {
		if usable(token, time.Now()) {
			tokens = append(tokens, *token)
		}
	}
	slices.SortFunc(tokens, func(a, b store.Token) int { return a.Expires.Compare(b.Expires) })
	return tokens
}

// RevokeToken deletes the token that has the given TokenName.
func (r *Registry) RevokeToken(name string) error {
	r.deciding.Lock()
	defer r.deciding.Unlock()
	return r.commit(&change{plan: func() (*store.Batch, error) {
		for hash, token := range r.tokens {
			if TokenName(*token) == name && usable(token, time.Now()) {
				return &store.Batch{DeleteTokens: []store.TokenHash{hash}}, nil
			}
		}
		return nil, ErrNoToken
	}})
}

// barFromTokens keeps a withdrawn key from coming straight back by the token
// that is still in its minion's configuration. The caller holds mu.
func (r *Registry) barFromTokens(withdrawn []jobs.MinionID) []store.Token {
	changed := map[store.TokenHash]store.Token{}
	for _, id := range withdrawn {
		key := r.keys[id]
		if key.Token == nil || r.tokens[*key.Token] == nil {
			continue
		}
		token, again := changed[*key.Token]
		if !again {
			token = *r.tokens[*key.Token]
			token.Barred = slices.Clone(token.Barred)
		}
		token.Barred = append(token.Barred, key.Claim.Key)
		changed[token.Hash] = token
	}
	return slices.Collect(maps.Values(changed))
}

// joinTokens has the join tokens by the hash of their secrets. Registry.mu guards it.
type joinTokens map[store.TokenHash]*store.Token

func (tokens joinTokens) apply(e *entry) {
	for _, token := range e.Tokens {
		tokens[token.Hash] = &token
	}
	for _, hash := range e.SpendTokens {
		if token := tokens[hash]; token != nil {
			token.UsesLeft--
		}
	}
	for _, hash := range e.DeleteTokens {
		delete(tokens, hash)
	}
}

// find returns the token that admits an applicant. If the applicant brought one that does not, fault says why,
// as the start of a sentence.
func (tokens joinTokens) find(applicant *crypto.Applicant) (token *store.Token, fault string) {
	if len(applicant.Token) == 0 {
		return nil, ""
	}
	token = tokens[sha256.Sum256(applicant.Token)]
	switch {
	case token == nil:
		return nil, "the join token is unknown, revoked or no longer valid; "
	case token.UsesLeft <= 0:
		return nil, "the join token is used up; "
	case !usable(token, time.Now()):
		return nil, "the join token has expired; "
	case slices.Contains(token.Barred, applicant.Key):
		return nil, "this key has used the join token before, and was deleted; "
	case !NamesIDs(token.Pattern):
		return nil, "the join token does not name its ids, so make a new one with `ctl key token --id GLOB`, or "
	case !TokenCovers(token.Pattern, applicant.ID):
		return nil, "the join token is not for this id; "
	}
	return token, ""
}
