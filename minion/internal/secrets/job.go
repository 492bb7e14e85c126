package secrets

import (
	"bytes"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/redact"
	"brine/internal/secret"
	"brine/internal/value"
	"brine/jobs"
	"brine/proto"
)

// NeededBy reports whether a job must wait in Await until the pillar's secrets are known.
// An urgent one does not, since a restart must not depend on the pillar.
func NeededBy(spec *function.Spec) bool {
	return !spec.Is(function.NoText | function.ShowsPillar | function.FetchesPillar | function.Urgent)
}

// MaskFor returns a function that gives the current mask for a job's output. The mask also hides the secrets among the
// job's arguments: the values of keywords that name one, and the passwords of URLs.
func (k *Known) MaskFor(spec *function.Spec, call jobs.Call) func() secret.Mask {
	if k == nil {
		return k.Mask
	}
	// Note the secrets in the grains now, before the job can replace one.
	k.inGrains()
	known := k.Mask
	if spec.Is(function.ShowsGrains) {
		// The master hides these from whoever may not have them.
		known = k.withoutGrains
	}
	if len(call.Words) == 0 {
		return known
	}
	k.mu.Lock()
	keys := k.keys
	k.mu.Unlock()
	var values []string
	for at, word := range call.Words {
		values = append(values, secret.InURLs(word)...)
		name, text, isKeyword := strings.Cut(word, "=")
		if !isKeyword || call.Form(at) == jobs.Positional || strings.ContainsAny(name, " \n/{[") || !keys.Names(name) {
			continue
		}
		given := value.TextOrBytes(text)
		if decoded, err := value.ParseJSON([]byte(text)); err == nil && call.Form(at) == jobs.Keyword {
			given = decoded
		}
		values = append(values, keys.Find(value.NewMap().Set(name, given))...)
	}
	own := secret.NewSet(keys, values)
	return func() secret.Mask { return known().With(own) }
}

// Result masks a job's result, unless it is the answer to a request for the pillar.
func Result(mask secret.Mask, spec *function.Spec, call jobs.Call, result jobs.Result) jobs.Result {
	mayChange := mask.HasSecrets() || bytes.Contains(result.Return, []byte(secret.HunkStart))
	if !mayChange || spec.Is(function.ShowsPillar) && result.State == jobs.Succeeded {
		return result
	}
	returned, err := value.Unpack(result.Return)
	if err == nil {
		masked := mask.Value(returned)
		if masked == returned {
			return result
		}
		result.Return, err = value.Pack(masked)
	}
	if err == nil && len(result.Return) > proto.MaxReturn {
		err = fmt.Errorf("masked, it has %d bytes, and the limit is %d", len(result.Return), proto.MaxReturn)
	}
	if err != nil {
		const why = "%s ended with return code %d, but its result cannot be sent: %v"
		result.Return = value.PackText(fmt.Sprintf(why, call.Function, result.Retcode, err))
		if result.State == jobs.Succeeded {
			result.State, result.Retcode = jobs.Failed, 1
		}
	}
	return result
}

// Words returns a call's arguments as others may see them.
func (k *Known) Words(spec *function.Spec, call jobs.Call) []string {
	var keys secret.Keys
	if k != nil {
		k.mu.Lock()
		keys = k.keys
		k.mu.Unlock()
	}
	mask, words := k.Mask(), redact.Words(spec, call, keys)
	masked := make([]string, len(words))
	for at, word := range words {
		masked[at] = mask.Text(word)
	}
	return masked
}

// Trigger returns a schedule's trigger, which may be nil, with its metadata masked.
func (k *Known) Trigger(trigger *jobs.Trigger) *jobs.Trigger {
	if trigger == nil || len(trigger.Metadata) == 0 {
		return trigger
	}
	masked := *trigger
	metadata, err := value.Unpack(trigger.Metadata)
	if err == nil {
		masked.Metadata, err = value.Pack(k.Mask().Value(metadata))
	}
	// Masking may have taken it over its limit, and the master would refuse the result.
	if err != nil || masked.Validate() != nil {
		masked.Metadata = nil
	}
	return &masked
}
