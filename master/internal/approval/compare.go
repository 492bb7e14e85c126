package approval

import (
	"slices"
	"strings"

	"brine/internal/glob"
	"brine/internal/language/pillar"
	"brine/internal/value"
	"brine/jobs"
)

// exempt lists the grains that need no approval, because they change when a host is upgraded or resized. Grains that
// identify a host or its kind are not among them: names, addresses, os, os_family, kernel, the architecture and the
// maker.
var exempt = []string{
	"osrelease", "osrelease_info", "osmajorrelease", "osfinger", "osfullname", "oscodename", "osbuild",
	"lsb_distrib_release", "lsb_distrib_codename", "lsb_distrib_description",
	"kernelrelease", "kernelversion", "systemd", "path",
	"cpu_model", "cpu_flags", "num_cpus", "mem_total", "swap_total",
	"brineversion", "saltversion", "saltversioninfo",
}

// Standing has the grains that a minion claims, and those that are trusted. The caller may change the maps.
type Standing struct {
	Claimed *value.Map
	// Trusted has the approved grains, and the claimed ones that are exempt.
	Trusted *value.Map
}

// Weigh compares claimed grains with approved ones. Both are packed.
func (b *Book) Weigh(approved, claimed []byte) Standing {
	known, more := unpack(approved), b.settings().ExemptGrains
	isExempt := func(key, item value.Value) bool {
		name := value.Str(key)
		if slices.Contains(exempt, name) {
			// Templates build paths from these grains, and no real value has "..".
			return item == nil || !strings.Contains(value.Str(item), "..")
		}
		return pillar.IsDeclared(name) || slices.ContainsFunc(more, func(pattern string) bool {
			return glob.Match(pattern, name)
		})
	}
	standing := Standing{Claimed: unpack(claimed), Trusted: value.NewMap()}
	for key, item := range standing.Claimed.All() {
		if isExempt(key, item) {
			standing.Trusted.Put(key, value.Clone(item))
		} else if old, found := known.Lookup(key); found {
			standing.Trusted.Put(key, old)
		}
	}
	for key, old := range known.All() {
		if _, found := standing.Claimed.Lookup(key); !found && !isExempt(key, nil) {
			standing.Trusted.Put(key, old)
		}
	}
	return standing
}

// Standing compares the grains that a minion last sent with its approved ones. An unknown minion has none.
func (b *Book) Standing(id jobs.MinionID) (Standing, error) {
	claims, known := b.claims(id)
	if !known {
		return b.Weigh(nil, nil), nil
	}
	found, _, err := load(b.store, claims)
	if err != nil {
		return Standing{}, err
	}
	return b.Weigh(found.Grains, claims.Latest), nil
}

// Change is a grain that differs from the approved one. Approved is nil if it is new, and Claimed if it is gone.
type Change struct {
	Name, Approved, Claimed value.Value
}

// Changes returns what needs approval, by name.
func (s Standing) Changes() (changes []Change) {
	for name, item := range s.Claimed.All() {
		if old, found := s.Trusted.Lookup(name); !found || !pillar.SameGrain(old, item) {
			changes = append(changes, Change{name, old, item})
		}
	}
	for name, old := range s.Trusted.All() {
		if _, found := s.Claimed.Lookup(name); !found {
			changes = append(changes, Change{name, old, nil})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return strings.Compare(value.Str(a.Name), value.Str(b.Name))
	})
	return changes
}
