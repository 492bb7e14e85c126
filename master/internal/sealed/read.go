package sealed

import (
	"slices"

	"brine/crypto"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

const whyNotOpened = "The result is sealed, and none of this master's keys opens it: restore master_key_file."

func (w *wrapper) Targets(key jobs.Key, minions []jobs.MinionID) ([]store.Target, error) {
	targets, err := w.Store.Targets(key, minions)
	for at := range targets {
		if target := &targets[at]; crypto.SealedBy(target.Return) != "" {
			var opened bool
			if target.Return, opened = w.keys.open(target.Return, resultPlace(target)); !opened {
				target.Return = value.PackText(whyNotOpened)
			}
		}
	}
	return targets, err
}

func (w *wrapper) Job(key jobs.Key) (store.Summary, error) {
	summary, err := w.Store.Job(key)
	w.openJob(summary.Job)
	return summary, err
}

func (w *wrapper) JobByIdempotencyKey(key string) (store.Summary, error) {
	summary, err := w.Store.JobByIdempotencyKey(key)
	w.openJob(summary.Job)
	return summary, err
}

func (w *wrapper) Jobs(query store.Query) error {
	visit := query.Visit
	query.Visit = func(summary store.Summary) bool {
		w.openJob(summary.Job)
		return visit(summary)
	}
	return w.Store.Jobs(query)
}

func (w *wrapper) Unsettled() ([]store.OpenJob, error) {
	open, err := w.Store.Unsettled()
	for _, each := range open {
		w.openJob(each.Job)
	}
	return open, err
}

func (w *wrapper) Row(table store.TableName, key string) ([]byte, error) {
	data, err := w.Store.Row(table, key)
	return w.openRow(store.Row{Table: table, Key: key, Data: data}), err
}

func (w *wrapper) Rows(table store.TableName, prefix string) ([]store.Row, error) {
	rows, err := w.Store.Rows(table, prefix)
	for at, row := range rows {
		rows[at].Data = w.openRow(row)
	}
	return rows, err
}

// openRow leaves one that no key opens sealed, so that its reader finds it damaged, and can delete it.
func (w *wrapper) openRow(row store.Row) []byte {
	if slices.Contains(sealedTables, row.Table) {
		if data, opened := w.keys.open(row.Data, rowPlace(row.Table, row.Key)); opened {
			return data
		}
	}
	return row.Data
}
