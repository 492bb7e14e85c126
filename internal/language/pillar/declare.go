package pillar

import "brine/internal/value"

// A minion's configured environments travel with the grains that the master stores,
// so that a target is matched against the pillar that the minion would get.
const (
	saltEnvGrain   = "__saltenv"
	pillarEnvGrain = "__pillarenv"
)

// IsDeclared reports whether a name among the stored grains is one that Declare adds.
func IsDeclared(name string) bool { return name == saltEnvGrain || name == pillarEnvGrain }

// Declare returns the grains that a minion tells its master. It does not change m's.
func (m Minion) Declare() *value.Map {
	if m.SaltEnv == "" && m.PillarEnv == "" {
		return m.Grains
	}
	return m.Grains.Clone().Set(saltEnvGrain, value.TextOrBytes(m.SaltEnv)).
		Set(pillarEnvGrain, value.TextOrBytes(m.PillarEnv))
}

// Declared undoes Declare. It takes ownership of the grains.
func Declared(id string, grains *value.Map) Minion {
	take := func(name string) string {
		grain, _ := grains.Get(name)
		grains.Delete(value.Text(name))
		env, _ := grain.(value.Text)
		return string(env)
	}
	return Minion{ID: id, Grains: grains, SaltEnv: take(saltEnvGrain), PillarEnv: take(pillarEnvGrain)}
}
