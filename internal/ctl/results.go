package ctl

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
	"brine/internal/value"
	"brine/jobs"
)

// results prints a job's results: each as it comes if the format allows, and otherwise all at the end.
type results struct {
	style output.Style
	to    io.Writer
	flags *watchFlags

	holder
	held []*result
	// altered has the minions whose answers were printed without what JSON cannot hold.
	altered []jobs.MinionID
	groups  map[[sha256.Size]byte]*result
}

// result is the answer of one minion or, with --group, of several.
type result struct {
	answer  *api.Answer
	minions []jobs.MinionID
}

func (r *result) failed() bool { return r.answer.State != jobs.Succeeded }

// styleFor returns the style for the results of a function.
func (a *app) styleFor(function string) output.Style { return a.out.For(function, a.dir, "master") }

// groupKey is the same for answers that --group folds.
func groupKey(answer *api.Answer, returned value.Value) [sha256.Size]byte {
	if lasting, isRun := output.WithoutTimes(returned); isRun {
		return sha256.Sum256(fmt.Appendf(nil, "states %s %d %s", answer.State, *answer.Retcode, value.Repr(lasting)))
	}
	plain, exact := sha256.Sum256(answer.Return), sha256.Sum256(answer.Exact)
	return sha256.Sum256(fmt.Appendf(nil, "%s %d %x %x", answer.State, *answer.Retcode, plain, exact))
}

func (r *results) add(answer *api.Answer, returned value.Value) error {
	next := &result{answer: answer, minions: []jobs.MinionID{answer.ID}}
	if r.flags.group {
		key := groupKey(answer, returned)
		if same := r.groups[key]; same != nil {
			same.minions = append(same.minions, answer.ID)
			return nil
		}
		if r.groups == nil {
			r.groups = map[[sha256.Size]byte]*result{}
		}
		r.groups[key] = next
	} else if r.style.Format.Streams() && !r.flags.static {
		return r.print(next, returned)
	}
	r.hold(answer)
	r.held = append(r.held, next)
	return nil
}

func (r *results) shown(result *result, returned value.Value) value.Value {
	if r.flags.full {
		return record(value.NewMap(), result.answer, returned, r.style.Format)
	}
	if r.style.Format == output.JSON && losesInJSON(result.answer, returned) {
		r.altered = append(r.altered, result.minions...)
	}
	return returned
}

func (r *results) label(result *result) string {
	if len(result.minions) == 1 {
		return string(result.minions[0])
	}
	return fmt.Sprintf("%d minions (%s)", len(result.minions), nameSome(result.minions))
}

func (r *results) print(result *result, returned value.Value) error {
	if r.style.Format == output.JSONL {
		line := value.NewMap().Set("id", value.Text(result.answer.ID))
		return r.style.Write(r.to, record(line, result.answer, returned, output.JSONL))
	}
	return r.style.WriteResult(r.to, r.label(result), r.shown(result, returned), result.failed())
}

func (r *results) close() error {
	for _, result := range r.held {
		slices.Sort(result.minions)
	}
	// The largest group goes first, which leaves the exceptions on the screen.
	slices.SortFunc(r.held, func(a, b *result) int {
		return cmp.Or(cmp.Compare(len(b.minions), len(a.minions)), cmp.Compare(a.minions[0], b.minions[0]))
	})
	format := r.style.Format
	if r.flags.group && (format == output.JSON || format == output.JSONL || format == output.YAML) {
		return r.printGroupsAsData()
	}
	if !format.Streams() {
		document := value.NewMap()
		for _, result := range r.held {
			document.Set(r.label(result), output.Deferred(func() value.Value {
				// The table keeps its own copy, so the answer can be freed.
				defer func() { result.answer = nil }()
				return r.shown(result, returnOf(result.answer))
			}))
		}
		err := r.style.Write(r.to, document)
		if len(r.altered) > 0 {
			cli.Notef("JSON cannot hold exactly what %s returned, such as bytes that are not UTF-8. "+
				"--full loses nothing.",
				nameSome(r.altered))
		}
		return err
	}
	for _, result := range r.held {
		if err := r.print(result, returnOf(result.answer)); err != nil {
			return err
		}
	}
	return nil
}

// printGroupsAsData names every minion, where a label names only the first few.
func (r *results) printGroupsAsData() error {
	groups := value.NewList()
	for _, result := range r.held {
		groups.Items = append(groups.Items, output.Deferred(func() value.Value {
			group := value.NewMap().Set("minions", value.TextList(result.minions))
			return record(group, result.answer, returnOf(result.answer), r.style.Format)
		}))
	}
	return writeRecords(r.style, r.to, groups)
}

// writeRecords prints a list, which as JSON lines is one line for each item.
func writeRecords(style output.Style, to io.Writer, records *value.List) error {
	if style.Format != output.JSONL {
		return style.Write(to, records)
	}
	for _, item := range records.Items {
		if err := style.Write(to, item); err != nil {
			return err
		}
	}
	return nil
}
