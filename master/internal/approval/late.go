package approval

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/language/pillar"
	"brine/internal/value"
	"brine/jobs"
)

// How long after a minion's first grains the late ones still count among them.
const (
	nameWindow      = time.Minute
	extensionWindow = time.Hour
)

// nameGrains are those that DNS may give.
var nameGrains = []string{"fqdn", "host", "domain", "fqdn_ip4", "fqdn_ip6"}

var errNoKey = errors.New("the minion's key is no longer accepted")

// Judge compares the packed grains that a minion has just sent with its approved ones. late names those that it has
// from DNS or from extensions. A new minion cannot have had them in its first hello, so each is approved once.
func (b *Book) Judge(id jobs.MinionID, claimed []byte, late []string) (Standing, error) {
	claims, known := b.claims(id)
	if !known {
		return Standing{}, errNoKey
	}
	if len(claims.First) == 0 {
		claims.First, claims.Since = claimed, time.Now()
	}
	found, stored, err := load(b.store, claims)
	if err != nil {
		return Standing{}, err
	}
	// Store the row also for a minion whose hello had no grains, or each of its requests would bring new first grains.
	if b.takeLate(found, claimed, late) || !stored && len(claims.Latest) == 0 {
		var approved []byte
		err := b.amend(claims, func(r *record) bool {
			changed := b.takeLate(r, claimed, late)
			approved = r.Grains
			return changed
		})
		return b.Weigh(approved, claimed), err
	}
	return b.Weigh(found.Grains, claimed), nil
}

func (b *Book) takeLate(r *record, claimed []byte, late []string) (changed bool) {
	age := time.Since(r.Since)
	if len(late) == 0 || age > extensionWindow {
		return false
	}
	grains, claims := unpack(r.Grains), unpack(claimed)
	awaitsName := age < nameWindow && !has(grains, "fqdn_ip4") && !has(grains, "fqdn_ip6")
	awaitsExtensions := b.servesGrainExtensions()
	for _, name := range late {
		item, found := claims.Get(name)
		old, existed := grains.Get(name)
		if _, decided := r.Decided[name]; decided || !found || existed && pillar.SameGrain(old, item) {
			continue
		}
		if awaitsName && slices.Contains(nameGrains, name) || awaitsExtensions && !existed {
			grains.Set(name, item)
			r.decide(name, r.Since)
			changed = true
		}
	}
	return changed && r.setGrains(grains)
}

func has(grains *value.Map, name string) bool {
	item, _ := grains.Get(name)
	return value.Truthy(item)
}

func (b *Book) servesGrainExtensions() bool {
	for _, root := range b.settings().FileRoots {
		for _, dir := range root.Dirs {
			if _, err := os.Stat(filepath.Join(dir, "_grains")); err == nil {
				return true
			}
		}
	}
	return false
}
