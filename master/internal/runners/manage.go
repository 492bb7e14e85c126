package runners

import (
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/value"
	"brine/internal/version"
	"brine/jobs"
)

// maxProbe is below the time after which a client takes the master for dead.
const maxProbe = 20 * time.Second

// presence returns the runner for the list named only, or without one for both.
func (r *Runners) presence(only string) func(function.Args) (value.Value, error) {
	return func(args function.Args) (value.Value, error) {
		minions, err := r.selected(args)
		if err != nil {
			return nil, err
		}
		seconds := args.Number("timeout")
		if positive := seconds > 0; !positive {
			return nil, api.Errorf(api.CodeInvalid, "timeout must be more than 0")
		}
		var up, down []jobs.MinionID
		for i, alive := range r.Fleet.Probe(minions, api.Seconds(min(seconds, maxProbe.Seconds())).Duration()) {
			if alive {
				up = append(up, minions[i])
			} else {
				down = append(down, minions[i])
			}
		}
		both := value.NewMap().Set("up", value.TextList(up)).Set("down", value.TextList(down))
		if one, found := both.Get(only); found {
			return one, nil
		}
		return both, nil
	}
}

func (r *Runners) versions(args function.Args) (value.Value, error) {
	minions, err := r.selected(args)
	if err != nil {
		return nil, err
	}
	groups := map[string]*value.Map{}
	report := value.NewMap()
	for _, status := range r.Fleet.Statuses() {
		if _, selected := slices.BinarySearch(minions, status.ID); !selected {
			continue
		}
		label, shown := "Up to date", value.TextOrBytes(status.Version)
		switch order := version.Compare(status.Version, version.Release); {
		case !status.Connected:
			label, shown = "Minion offline", value.Bool(false)
		case order < 0:
			label = "Minion requires update"
		case order > 0:
			label = "Minion newer than master"
		}
		if groups[label] == nil {
			groups[label] = value.NewMap()
			report.Set(label, groups[label])
		}
		groups[label].Set(string(status.ID), shown)
	}
	return report.Set("Master", value.Text(version.Release)), nil
}

func (r *Runners) cachedGrains(args function.Args) (value.Value, error) {
	minions, err := r.selected(args)
	if err != nil {
		return nil, err
	}
	all := value.NewMap()
	for _, cached := range r.Fleet.Grains() {
		if _, selected := slices.BinarySearch(minions, cached.ID); selected {
			all.Set(string(cached.ID), r.Grains(cached))
		}
	}
	return all, nil
}
