package revocation

import (
	"slices"
	"time"

	"brine/master/internal/cluster"
	"brine/master/internal/store"
)

// usersTopic sends the records of users and their tokens to the other masters. Unlike keys, those are in no stream.
const usersTopic cluster.Topic[[]Record, cluster.NoAnswer] = "users"

// watched is a store that records its changes to users and their tokens.
type watched struct {
	store.Store
	log  *Log
	node *cluster.Node
}

// WatchUsers returns the store through which users must be changed. node is nil outside a cluster.
func (l *Log) WatchUsers(kept store.Store, node *cluster.Node) store.Store {
	if node != nil {
		usersTopic.Handle(node, func(records *[]Record) cluster.NoAnswer {
			l.Note(*records...)
			return cluster.NoAnswer{}
		})
	}
	return &watched{Store: kept, log: l, node: node}
}

func (w *watched) Commit(batch *store.Batch) error { return w.commit(w.Store.Commit, batch) }

func (w *watched) Exclusively(name string, change func(store.Commit) error) error {
	return w.Store.Exclusively(name, func(locked store.Commit) error {
		return change(func(batch *store.Batch) error { return w.commit(locked, batch) })
	})
}

func (w *watched) commit(commit store.Commit, batch *store.Batch) error {
	records, err := endedTokens(w.Store, batch)
	if err != nil {
		return err
	}
	var decided time.Time
	if w.node != nil {
		decided = w.node.Now()
	}
	for _, row := range batch.Rows {
		if row.Table == store.Users {
			records = append(records, Record{Kind: OfUser, Name: row.Key, User: row.Data, Decided: decided})
		}
	}
	withDecisions := *batch
	withDecisions.Rows = slices.Concat(batch.Rows, DecisionRows(records))
	if err := commit(&withDecisions); err != nil {
		return err
	}
	w.log.Note(records...)
	if w.node != nil && len(records) > 0 {
		usersTopic.Tell(w.node, &records)
	}
	return nil
}
