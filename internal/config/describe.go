package config

import (
	"slices"
	"strings"
)

// Description is all that the reference says of one daemon's configuration.
type Description struct {
	// Name is master or minion.
	Name     string
	Sections []Section
	Guards   []Guard
	// Refused are the keys of Salt's that stop the daemon, and Ignored those that give a warning.
	Refused, Ignored []SaltKeys
}

// Section is some keys that belong together. Intro may be empty.
type Section struct {
	Title, Intro string
	Keys         []Key
}

// Guard is a key that must not be misspelt. IfBlank is what a blank value would lead to, if that is refused too.
type Guard struct{ Name, IfBlank string }

// SaltKeys are some keys that Brine does not have, with what to do or expect instead.
type SaltKeys struct {
	Names []string
	// When describes the values that are refused. It is empty for keys that are ignored.
	When    string
	Instead string
}

// DescribeMaster returns the master's keys, for the reference.
func DescribeMaster() Description { return describe("master", new(Master).sections()) }

// DescribeMinion returns the minion's keys, for the reference.
func DescribeMinion() Description { return describe("minion", new(Minion).sections()) }

func describe(daemon string, sections []section) Description {
	described := Description{Name: daemon}
	for _, section := range sections {
		listed := Section{Title: section.title, Intro: section.intro}
		for _, row := range section.keys {
			listed.Keys = append(listed.Keys, row.Key)
		}
		described.Sections = append(described.Sections, listed)
	}
	files := loader{daemon: daemon, keys: keysOf(sections...), purpose: toServe}
	for _, guard := range guards() {
		if files.has(guard.name) {
			described.Guards = append(described.Guards, Guard{guard.name, guard.without})
		}
	}
	for _, r := range files.restrictions() {
		last := len(described.Refused) - 1
		if last >= 0 && described.Refused[last].When == r.when && described.Refused[last].Instead == r.instead {
			described.Refused[last].Names = append(described.Refused[last].Names, r.name)
		} else {
			described.Refused = append(described.Refused, SaltKeys{[]string{r.name}, r.when, r.instead})
		}
	}
	for _, row := range ignoredKeys {
		if names := slices.DeleteFunc(strings.Fields(row.names), files.has); len(names) > 0 {
			described.Ignored = append(described.Ignored, SaltKeys{Names: names, Instead: row.instead})
		}
	}
	return described
}
