package operator

import (
	"strings"
	"unicode"

	"brine/internal/api"
	"brine/internal/value"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

const (
	hookTag     = "salt/netapi/hook"
	maxHookName = 255
)

// Hook is what a third party has posted.
type Hook struct {
	// Name may be empty, or have several parts with / between.
	Name string
	Body string
	// Post is Body decoded.
	Post    value.Value
	Headers *value.Map
}

func notInHookName(char rune) bool {
	return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("/._-:@+", char)
}

// PostHook publishes a hook as an event. Its content is not audited, since it may hold anything.
func (s *Service) PostHook(p gate.Principal, hook Hook) error {
	if len(hook.Name) > maxHookName || strings.ContainsFunc(hook.Name, notInHookName) ||
		strings.Contains(hook.Name, "..") {
		return api.Errorf(api.CodeInvalid, "a hook's name has at most %d letters, digits and / . _ - : @ +, and no ..",
			maxHookName)
	}
	record := store.Audit{Action: "hook", Subject: hook.Name}
	if !p.MayHook(hook.Name) {
		return s.Gate.Deny(p, record, "post to the hook %q", hook.Name)
	}
	// Packed, it takes little room in the history, and each reader gets a copy of its own.
	packed, err := value.Pack(value.NewMap().Set("body", value.TextOrBytes(hook.Body)).Set("post", hook.Post).
		Set("headers", hook.Headers).Set("user", value.TextOrBytes(p.Name())))
	if err != nil {
		return api.Errorf(api.CodeInvalid, "the body cannot be put in an event: %v", err)
	}
	return s.Audit.Do(p.Sign(record), func() error {
		return s.Events.PublishKept(s.Store, strings.TrimSuffix(hookTag+"/"+hook.Name, "/"), packed)
	})
}
