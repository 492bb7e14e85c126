// Package groupcommit lets the changes that arrive during one commit share the next.
//
// No goroutine of its own is needed: the first caller that waits commits for the whole group. That begins as soon
// as the last commit has ended, so a lone change never waits for company.
package groupcommit

import "sync"

// Queue is safe for any number of goroutines. The zero value is ready to use.
type Queue[Change any] struct {
	mu      sync.Mutex
	busy    bool
	waiting []waiter[Change]
}

type waiter[Change any] struct {
	change Change
	// leads gets true if this caller is to commit the next group, and false once another has committed its change.
	leads chan bool
}

// Commit returns once a call of commit has had the change. Those calls never overlap, and have the changes in the
// order of their arrival. Every caller must pass a function that does the same, and leaves each outcome in its change.
func (q *Queue[Change]) Commit(change Change, commit func(group []Change)) {
	own := waiter[Change]{change, make(chan bool, 1)}
	q.mu.Lock()
	q.waiting = append(q.waiting, own)
	follows := q.busy
	q.busy = true
	q.mu.Unlock()
	if follows && !<-own.leads {
		return
	}

	q.mu.Lock()
	members := q.waiting
	q.waiting = nil
	q.mu.Unlock()
	defer q.release(members)
	group := make([]Change, len(members))
	for i, member := range members {
		group[i] = member.change
	}
	commit(group)
}

func (q *Queue[Change]) release(members []waiter[Change]) {
	for _, member := range members {
		member.leads <- false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.busy = len(q.waiting) > 0; q.busy {
		q.waiting[0].leads <- true
	}
}
