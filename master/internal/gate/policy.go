package gate

import (
	osuser "os/user"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"brine/internal/config"
	"brine/internal/glob"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/declared"
)

// policy is the roles of one configuration. It does not change.
type policy struct {
	written    map[string]config.Role
	nodegroups map[string]value.Value
	groups     map[uint32][]string
	roles      map[string]*role
}

type role struct {
	config.Role
	// The grants of read include those of run, and those of follow include those of read.
	run, read, follow []grant
}

type grant struct {
	config.Grant
	minions *target.Target
}

func builtInRoles() map[string]config.Role {
	all := []string{"*"}
	return map[string]config.Role{
		config.AdminRole: {
			Run: []config.Grant{{Target: "*", Functions: all}}, Runners: all, Keys: all, Events: all, Hooks: all,
			Audit: true, Metrics: true,
		},
		config.ViewerRole: {
			Read:    []config.Grant{{Target: "*", Functions: declared.Harmless()}},
			Runners: []string{"jobs.*", "manage.*", "cache.grains"}, Keys: []string{"list"}, Metrics: true,
			// A hook's event holds whatever a third party posted, so viewers do not get it.
			Events: []string{"*", "!salt/netapi/*"},
		},
	}
}

func compile(settings *config.Master) (compiled *policy, unknownGroups []string, err error) {
	p := &policy{
		written: builtInRoles(), nodegroups: settings.Nodegroups, groups: map[uint32][]string{},
		roles: map[string]*role{},
	}
	for name, written := range settings.Roles {
		p.written[name] = written
	}
	for name, written := range p.written {
		r := &role{Role: written}
		for _, each := range slices.Concat(written.Run, written.Read) {
			minions, err := each.Minions(settings.Nodegroups)
			if err != nil {
				return nil, nil, err
			}
			r.read = append(r.read, grant{each, minions})
		}
		r.run, r.follow, p.roles[name] = r.read[:len(written.Run)], r.read, r
		if name == config.ViewerRole {
			r.follow = []grant{{Grant: config.Grant{Target: "*", Functions: []string{"*"}}}}
		}
	}
	for name, roles := range settings.GroupRoles {
		digits := name
		if group, err := osuser.LookupGroup(name); err == nil {
			digits = group.Gid
		}
		if id, err := strconv.ParseUint(digits, 10, 32); err == nil {
			p.groups[uint32(id)] = append(p.groups[uint32(id)], roles...)
		} else {
			unknownGroups = append(unknownGroups, name)
		}
	}
	return p, unknownGroups, nil
}

func (p *policy) sameAs(other *policy) bool {
	return reflect.DeepEqual(p.written, other.written) && reflect.DeepEqual(p.nodegroups, other.nodegroups) &&
		reflect.DeepEqual(p.groups, other.groups)
}

func (p *policy) rolesOf(groups []uint32) (roles []string) {
	for _, group := range groups {
		roles = append(roles, p.groups[group]...)
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// principal leaves out a role that is no longer configured.
func (p *policy) principal(name, via string, roles []string) Principal {
	principal := Principal{name: name, via: via, policy: p}
	for _, name := range roles {
		if r := p.roles[name]; r != nil {
			principal.roles, principal.roleNames = append(principal.roles, r), append(principal.roleNames, name)
		}
	}
	return principal
}

// allows reports whether a glob takes name, and none that starts with "!" does.
func allows(globs []string, name string) (allowed bool) {
	for _, pattern := range globs {
		pattern, takesAway := strings.CutPrefix(pattern, "!")
		if pattern == "*" || glob.Match(pattern, name) {
			if takesAway {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

// allowsFunction is allows, which also knows AnyFunction and the names of whole modules.
func (g grant) allowsFunction(name string) bool {
	module, isWhole := strings.CutSuffix(name, wholeModule)
	if name != AnyFunction && !isWhole {
		return allows(g.Functions, name)
	}
	allowed := false
	for _, pattern := range g.Functions {
		pattern, takesAway := strings.CutPrefix(pattern, "!")
		modules, functions, _ := strings.Cut(pattern, ".")
		switch {
		case !takesAway:
			fits := modules == "*" || isWhole && glob.Match(modules, module)
			allowed = allowed || pattern == "*" || functions == "*" && fits
		case !isWhole || modules == module || strings.ContainsAny(modules, "*?["):
			return false
		}
	}
	return allowed
}

func (g grant) everywhere() bool { return g.Target == "*" }

func (g grant) covers(id jobs.MinionID, budget *target.Budget) bool {
	if g.everywhere() {
		return true
	}
	matches, err := g.minions.Within(budget).Match(target.Minion{ID: string(id)})
	return matches && err == nil
}
