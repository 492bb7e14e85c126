package config

import (
	"errors"
	"fmt"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
	"brine/jobs"
)

// Syndic holds the keys for a hierarchy of masters: those of the upper master, and those of a syndic below it.
type Syndic struct {
	OrderMasters bool
	// Allow has, for each syndic, globs for the ids of the minions that it may represent.
	Allow map[jobs.MinionID][]string

	// Masters is empty unless this master is a syndic.
	Masters    []string
	MasterPort int
	ID         string
	// Finger is in lower case with colons, or "".
	Finger    string
	JoinToken string
}

// Addresses returns the upper masters' request ports in the form that net.Dial takes.
func (s Syndic) Addresses() []string { return withPorts(s.Masters, s.MasterPort) }

func (s *Syndic) check(files *loader) error {
	switch isSyndic := len(s.Masters) > 0; {
	case isSyndic && s.ID == "":
		return fmt.Errorf("%s: syndic_master needs id, the name by which the upper master knows this one",
			files.placeOf("syndic_master"))
	case isSyndic && s.OrderMasters:
		return fmt.Errorf("%s: a syndic cannot have syndics of its own: remove order_masters, "+
			"and point those at the upper master",
			files.placeOf("order_masters"))
	case len(s.Allow) > 0 && !s.OrderMasters:
		files.warn(files.placeOf("syndic_allow"), "syndic_allow has no effect without order_masters: true")
	}
	return nil
}

func syndicAllow(node *yamlvalue.Node) (map[jobs.MinionID][]string, error) {
	if !isMap(node) {
		return nil, mustBe(node, "a map of syndics' ids to lists of globs, such as {paris: ['*.paris.example.com']}")
	}
	allow := map[jobs.MinionID][]string{}
	for _, entry := range node.Entries {
		id, err := jobs.ParseMinionID(entry.Key.Text)
		if err != nil {
			return nil, &entryError{entry.Key, fmt.Errorf("must be the exact id of a syndic: %w", err)}
		}
		globs, ok := texts(entry.Item)
		if value.IsScalar(entry.Item.Value) && !isNone(entry.Item) {
			globs, ok = []string{entry.Item.Text}, true
		}
		if !ok {
			return nil, &entryError{entry.Key, errors.New("must be a list of globs for minion ids")}
		}
		allow[id] = globs
	}
	return allow, nil
}
