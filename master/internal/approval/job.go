package approval

import (
	"errors"

	"brine/internal/function"
	"brine/internal/language/pillar"
	"brine/internal/module/grainedit"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// Concerns reports, without a look at the store, whether a result may be that of an operator's edit of grains.
func Concerns(report *proto.Report) bool {
	if report.Job.Origin != "" || report.Result.State != jobs.Succeeded {
		return false
	}
	_, found := grainedit.Find(report.Call.Function)
	return found
}

// Succeeded applies an operator's edit of grains to the approved ones, when the minion reports that it has made the
// edit. A reaction's edit counts too, since the reactor starts only what its file spells out. The edit comes from the
// stored job, never from what the minion returns. The caller stores the result afterwards, so whoever sees the result
// can rely on the approval.
func (b *Book) Succeeded(id jobs.MinionID, key jobs.Key) error {
	delivery, err := b.store.Delivery(key, id)
	var summary store.Summary
	if err == nil {
		summary, err = b.store.Job(key)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	job := summary.Job
	edit, isEdit := grainedit.Find(job.Call.Function)
	claims, known := b.claims(id)
	if !isEdit || !known || key.Origin != "" || delivery.State == jobs.Queued || !delivery.TakesResult() {
		return nil
	}
	if args, err := edit.BindCall(job.Call); err == nil {
		return b.amend(claims, func(r *record) bool { return r.apply(job, edit, args, claims.Latest) })
	}
	return nil
}

// apply makes an edit to the approved grains, and reports whether they changed. If the edit does not fit them, it is
// skipped, and the minion's change stays pending.
func (r *record) apply(job *jobs.Job, edit grainedit.Function, args function.Args, claimed []byte) bool {
	grains := unpack(r.Grains)
	edited := grains.Clone()
	if result, err := edit.Edit(args, grains, edited); err != nil || result.Refused || len(r.Grains) == 0 {
		return false
	}
	claims := unpack(claimed)
	for _, key := range edit.Names(args, grains) {
		name := value.Str(key)
		// Otherwise a minion could hold back a result, and use it to undo a later decision.
		if r.Decided[name].After(job.Created) {
			continue
		}
		// Additions do not undo one another, and their results may come in any order.
		if !edit.OnlyAdds {
			r.decide(name, job.Created)
		}
		if item, found := edited.Lookup(key); found {
			r.cover(name, grains, key)
			grains.Put(key, item)
		} else if below, uncovered := r.uncover(name, claims, key); uncovered {
			grains.Put(key, below)
		} else {
			grains.Delete(key)
		}
	}
	return r.setGrains(grains)
}

// cover remembers what a grain was before jobs set it.
func (r *record) cover(name string, grains *value.Map, key value.Value) {
	if _, covered := r.Covered[name]; covered {
		return
	}
	if r.Covered == nil {
		r.Covered = map[string][]byte{}
	}
	r.Covered[name] = nil
	if old, found := grains.Lookup(key); found {
		// It was unpacked from the row, so packing it cannot fail.
		r.Covered[name], _ = value.Pack(old)
	}
}

// uncover returns what a deleted grain was before jobs set it, if the minion shows just that again,
// as it does with a core or static grain.
func (r *record) uncover(name string, claims *value.Map, key value.Value) (value.Value, bool) {
	below, err := value.Unpack(r.Covered[name])
	delete(r.Covered, name)
	shown, found := claims.Lookup(key)
	return below, err == nil && found && pillar.SameGrain(below, shown)
}
