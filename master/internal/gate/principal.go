package gate

import (
	"context"
	"slices"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/target"
	"brine/jobs"
	"brine/master/internal/store"
)

// The ways in which a principal was authenticated. For a token, via has the token's kind and then its name.
const (
	viaSocket   = "socket"
	viaPassword = "password"
	viaMaster   = "master"
)

// Principal is an authenticated caller. The zero value has no rights.
type Principal struct {
	name, via, address string
	cause              string
	// owner is what Account returns.
	owner     string
	roles     []*role
	roleNames []string

	policy *policy
	// account is nil unless the caller is a user of the API, and token is nil unless they presented one.
	account *user
	token   *token
	// permanent marks root and the master's own user, whose rights cannot be changed or revoked.
	permanent bool
}

// Name is for logs, events and the job's record.
func (p Principal) Name() string { return p.name }

// Account returns the id that records the caller as the owner of something, such as a job. Unlike Name, it is unique:
// it differs between a Unix user, a user of the API, a later user of the same name, and a part of the master.
func (p Principal) Account() string { return p.owner }

// Owns reports whether account is the caller's. It is false for an empty account, so a record without one has no owner.
func (p Principal) Owns(account string) bool { return account != "" && account == p.owner }

// Sign returns a record with the caller's name and address filled in.
func (p Principal) Sign(record store.Audit) store.Audit {
	record.User, record.Via, record.Address, record.Cause = p.name, p.via, p.address, p.cause
	return record
}

// Because returns a copy of the caller whose audit records give cause as the reason for the action.
func (p Principal) Because(cause string) Principal {
	p.cause = cause
	return p
}

// Identity returns the caller's name, roles and rights, as `ctl whoami` shows them.
func (p Principal) Identity() api.Identity {
	identity := api.Identity{
		User: p.name, Via: p.via, Roles: append([]string{}, p.roleNames...),
		Run: []api.Grant{}, Runners: []string{}, Keys: []string{},
	}
	for _, r := range p.roles {
		for _, grant := range r.Run {
			identity.Run = append(identity.Run, api.Grant(grant))
		}
		identity.Runners = append(identity.Runners, r.Runners...)
	}
	for _, operation := range []KeyOperation{ListKeys, "accept", "reject", "delete", JoinTokens} {
		if p.MayOnKeys(operation) {
			identity.Keys = append(identity.Keys, string(operation))
		}
	}
	return identity
}

// IsAdmin reports whether the caller may do everything.
func (p Principal) IsAdmin() bool { return slices.Contains(p.roleNames, config.AdminRole) }

// Reach is the set of minions on which a caller has some right.
type Reach struct {
	grants []grant
	// budget limits the time of all matching against this set. Once it is used up, Has finds no more minions.
	budget *target.Budget
}

// Err returns an error if Has may have left out a minion, because a role's target takes too long.
func (r Reach) Err() error {
	if r.budget == nil || r.budget.Err() == nil {
		return nil
	}
	return api.Errorf(api.CodeInternal, "an administrator has to change the target of one of your roles: %v",
		r.budget.Err())
}

func (r *Reach) take(g grant) {
	if r.grants = append(r.grants, g); r.budget == nil && !g.everywhere() {
		r.budget = target.NewBudget(context.Background())
	}
}

// Nowhere reports whether the set is empty, whatever minions there are.
func (r Reach) Nowhere() bool { return len(r.grants) == 0 }

// Everywhere reports whether the set has every minion.
func (r Reach) Everywhere() bool { return slices.ContainsFunc(r.grants, grant.everywhere) }

// Has reports whether a minion is in the set.
func (r Reach) Has(id jobs.MinionID) bool {
	return slices.ContainsFunc(r.grants, func(g grant) bool { return g.covers(id, r.budget) })
}

// Split divides ids into those that are in the set and the others.
func (r Reach) Split(ids []jobs.MinionID) (within, beyond []jobs.MinionID) {
	if r.Everywhere() {
		return ids, nil
	}
	for _, id := range ids {
		if r.Has(id) {
			within = append(within, id)
		} else {
			beyond = append(beyond, id)
		}
	}
	return within, beyond
}

func (r *Reach) add(grants []grant, function string) {
	for _, g := range grants {
		if g.allowsFunction(function) {
			r.take(g)
		}
	}
}

// Runs returns where the caller may run a function.
func (p Principal) Runs(function string) (reach Reach) {
	for _, r := range p.roles {
		reach.add(r.run, function)
	}
	return reach
}

// Reads returns where the caller may see the arguments, results and live output of a function.
func (p Principal) Reads(function string) (reach Reach) {
	for _, r := range p.roles {
		reach.add(r.read, function)
	}
	return reach
}

// Follows returns where the caller may see who ran a function, and how it ended.
func (p Principal) Follows(function string) (reach Reach) {
	for _, r := range p.roles {
		reach.add(r.follow, function)
	}
	return reach
}

// WithoutViewer returns the caller without the role viewer, to ask what their other roles allow. A viewer gets events,
// but not the data that a minion or a template has put in them.
func (p Principal) WithoutViewer() Principal {
	if at := slices.Index(p.roleNames, config.ViewerRole); at >= 0 {
		p.roles = slices.Delete(slices.Clone(p.roles), at, at+1)
		p.roleNames = slices.Delete(slices.Clone(p.roleNames), at, at+1)
	}
	return p
}

// Sees returns the minions whose presence and grains the caller may see: those that a role names.
func (p Principal) Sees() (reach Reach) {
	for _, r := range p.roles {
		for _, g := range r.read {
			reach.take(g)
		}
	}
	return reach
}

// KeyOperation is an entry of a role's keys. The others are the words of keys.Action.
type KeyOperation string

// The operations that change no key.
const (
	ListKeys   KeyOperation = "list"
	JoinTokens KeyOperation = "token"
)

// MayOnKeys reports whether the caller may do an operation on keys. Whoever may change keys may list them.
func (p Principal) MayOnKeys(operation KeyOperation) bool {
	return slices.ContainsFunc(p.roles, func(r *role) bool {
		return allows(r.Keys, string(operation)) || operation == ListKeys && len(r.Keys) > 0
	})
}

// MayUseRunner reports whether the caller may run a function on the master.
func (p Principal) MayUseRunner(function string) bool {
	return slices.ContainsFunc(p.roles, func(r *role) bool { return allows(r.Runners, function) })
}

// MayHear reports whether the caller may read events with a tag that no other right governs.
func (p Principal) MayHear(tag string) bool {
	return slices.ContainsFunc(p.roles, func(r *role) bool { return allows(r.Events, tag) })
}

// HearsAnything reports whether any event could be the caller's to read.
func (p Principal) HearsAnything() bool {
	return slices.ContainsFunc(p.roles, func(r *role) bool { return len(r.read)+len(r.Keys)+len(r.Events) > 0 })
}

// MayHook reports whether the caller may post to the hook of that name.
func (p Principal) MayHook(name string) bool {
	return slices.ContainsFunc(p.roles, func(r *role) bool { return allows(r.Hooks, name) })
}

// MayReadAudit reports whether the caller may read the audit log.
func (p Principal) MayReadAudit() bool {
	return slices.ContainsFunc(p.roles, func(r *role) bool { return r.Audit })
}

// MayReadMetrics reports whether the caller may read the master's metrics.
func (p Principal) MayReadMetrics() bool {
	return slices.ContainsFunc(p.roles, func(r *role) bool { return r.Metrics })
}
