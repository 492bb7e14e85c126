package engine

import (
	"slices"
	"strings"

	"brine/internal/language/sls"
	"brine/internal/state"
)

// maxNamed bounds the states that a comment or a reaction names.
const maxNamed = 20

// verdict is what a state's requisites say.
type verdict struct {
	// skip is the result of a state that is not to run.
	skip *outcome
	// triggers are the watched states that changed.
	triggers []string
}

// tally sums up the targets of one requisite.
type tally struct {
	all, pending, changed, ran int
	failed                     []*sls.Chunk
}

func (t *tally) add(target *sls.Chunk, result *outcome) {
	t.all++
	switch {
	case result.unreached:
		return
	case result.Outcome == state.Failed:
		t.failed = append(t.failed, target)
		return
	case result.Outcome == state.Pending:
		t.pending++
	}
	if result.changed() {
		t.changed++
	}
	if !result.skipped {
		t.ran++
	}
}

// mayHaveFailed counts a change that a test run only foresees, as Salt does.
func (t *tally) mayHaveFailed() int { return len(t.failed) + t.pending }

func (e *engine) outcomeOf(link sls.Link) *outcome {
	results := e.done
	if link.Requisite == sls.Prereq {
		results = e.previews
	}
	if result := results[link.Target]; result != nil {
		return result
	}
	return cancelled()
}

func (e *engine) judge(step sls.Step) (v verdict) {
	var tallies [sls.Prerequired + 1]tally
	for _, link := range step.Needs() {
		result := e.outcomeOf(link)
		tallies[link.Requisite].add(link.Target, result)
		if watches := link.Requisite == sls.Watch || link.Requisite == sls.WatchAny; watches && result.changed() && result.Outcome != state.Failed {
			v.triggers = addName(v.triggers, link.Target.String())
		}
	}
	onFail, onFailAny, onFailAll := &tallies[sls.OnFail], &tallies[sls.OnFailAny], &tallies[sls.OnFailAll]
	onChanges, onChangesAny := &tallies[sls.OnChanges], &tallies[sls.OnChangesAny]
	switch blockers := blockers(tallies[:]); {
	case len(blockers) > 0:
		// Scripts look for these first words, which are Salt's.
		v.skip = failure("One or more requisite failed: %s", strings.Join(blockers, ", "))
		if blocker := e.failedPreview(step); blocker != nil {
			v.skip.Comment += "\nThe test of the prereq said: " + blocker.Comment
		}
	case tallies[sls.Prereq].all > 0 && tallies[sls.Prereq].pending == 0:
		v.skip = &outcome{Result: state.Unchanged("Not run, because no state in prereq is about to change")}
	case onFail.all > 0 && onFail.mayHaveFailed() == 0, onFailAny.all > 0 && onFailAny.mayHaveFailed() == 0:
		v.skip = skipped("Not run, because no state in onfail failed")
	case onFailAll.mayHaveFailed() < onFailAll.all:
		v.skip = skipped("Not run, because not every state in onfail_all failed")
	case onChanges.all+onChangesAny.all > 0 && onChanges.changed+onChangesAny.changed == 0:
		v.skip = skipped("Not run, because no state in onchanges changed")
	}
	return v
}

// blockers names the failed states that keep a state from running.
func blockers(tallies []tally) (names []string) {
	for at, t := range tallies {
		switch requisite := sls.Requisite(at); {
		case requisite.IsOnFail():
		case (requisite == sls.RequireAny || requisite == sls.WatchAny) && t.ran > 0:
		case requisite == sls.OnChangesAny && t.changed > 0:
		default:
			for _, chunk := range t.failed {
				names = addName(names, strings.TrimPrefix(chunk.File.SLS+"."+chunk.ID, "."))
			}
		}
	}
	return names
}

func addName(names []string, name string) []string {
	if len(names) == maxNamed || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// failedPreview returns a failure that would otherwise be reported nowhere.
func (e *engine) failedPreview(step sls.Step) *outcome {
	for _, link := range step.Links {
		if result := e.outcomeOf(link); link.Requisite == sls.Prereq && result.Outcome == state.Failed {
			return result
		}
	}
	return nil
}

func requiredFiles(s *sls.State) (files []state.RequiredFile) {
	for _, link := range s.Links {
		if (link.Requisite == sls.Require || link.Requisite == sls.Watch) && link.Target.Module == "file" {
			files = append(files, state.RequiredFile{Function: link.Target.FullFunction(), Name: link.Target.Name})
		}
	}
	return files
}
