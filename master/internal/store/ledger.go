package store

import (
	"cmp"
	"math"
	"slices"

	"brine/jobs"
)

// LargeResult is the size past which an answer to an operator's job counts against its minion, and is evicted alone.
const LargeResult = 8 << 10

// ledger records which user or minion the bytes of the stored jobs are charged to. It is computed from the jobs and
// kept only in memory, so it costs a commit nothing. A job that another master has pruned stays in it until pruning
// tries to delete that job.
type ledger struct {
	// minions has a queue of its own jobs for each minion.
	minions group
	users   map[string]*account
	// large has, for a job's number, the queues that have a result of it.
	large map[int64][]*queue
	// through is the number of the newest job that is counted.
	through int64
}

// account is the room that one user's jobs take.
type account struct {
	// jobs has one queue, of the jobs without their large results, and results one for each minion.
	jobs, results group
}

// group is some queues, and the sum of their bytes.
type group struct {
	queues []*queue
	byName map[string]*queue
	bytes  int64
}

// queue is one party's jobs or results, oldest first.
type queue struct {
	name    string
	group   *group
	entries []entry
	// aside is how many of the first entries are spared for the rest of this pruning. bytes leaves those out.
	aside int
	bytes int64
}

type entry struct {
	job   int64
	bytes int32
	// open is set for a job that has open targets, and so cannot be pruned yet.
	open bool
}

// largeResult is a target without its return value, which has size bytes.
type largeResult struct {
	Target
	size int
}

func (r largeResult) compare(minion jobs.MinionID) int { return cmp.Compare(r.Minion, minion) }

func newLedger() *ledger { return &ledger{users: map[string]*account{}, large: map[int64][]*queue{}} }

func (l *ledger) accountOf(job *jobs.Job) *account {
	name := cmp.Or(job.Account, job.User)
	if l.users[name] == nil {
		l.users[name] = &account{}
	}
	return l.users[name]
}

func (l *ledger) queueOf(job *jobs.Job) *queue {
	if job.Key.Origin != "" {
		return l.minions.queue(string(job.Key.Origin))
	}
	return l.accountOf(job).jobs.queue("")
}

// count enters a job, or brings its entries up to date.
func (l *ledger) count(job storedJob, results []largeResult) {
	rest, kept := job.Bytes, make(map[*queue]bool, len(results))
	queues := make([]*queue, len(results))
	for i, result := range results {
		queues[i] = l.accountOf(job.Job).results.queue(string(result.Minion))
		queues[i].set(entry{job: job.number, bytes: int32(result.size)})
		kept[queues[i]] = true
		rest -= int64(result.size)
	}
	for _, q := range l.large[job.number] {
		if !kept[q] {
			q.remove(job.number)
		}
	}
	if l.large[job.number] = queues; len(queues) == 0 {
		delete(l.large, job.number)
	}
	l.queueOf(job.Job).set(entry{job: job.number, bytes: int32(min(max(rest, 1), math.MaxInt32)), open: !job.Done()})
}

// forget removes a job from its queue, with its results, and returns their bytes.
func (l *ledger) forget(from *queue, job int64) int64 {
	bytes := from.remove(job)
	for _, q := range l.large[job] {
		bytes += q.remove(job)
	}
	delete(l.large, job)
	return bytes
}

func (l *ledger) total() int64 {
	total := l.minions.bytes
	for _, user := range l.users {
		total += user.bytes()
	}
	return total
}

func (a *account) bytes() int64 { return a.jobs.bytes + a.results.bytes }

// largest returns the queue that should lose its oldest entry, or nil if all are empty. results is true if it holds
// large results, and false if it holds jobs.
func (l *ledger) largest() (q *queue, results bool) {
	user := &account{}
	for _, each := range l.users {
		if each.bytes() > user.bytes() {
			user = each
		}
	}
	// However many minions there are, their own jobs leave half of the store to the users.
	if minion := l.minions.largest(); minion != nil && (minion.bytes >= user.bytes() || 2*l.minions.bytes > l.total()) {
		return minion, false
	}
	if user.results.bytes > user.jobs.bytes {
		return user.results.largest(), true
	}
	return user.jobs.largest(), false
}

// settle ends a pruning: it counts the spared entries again, and drops the empty queues.
func (l *ledger) settle() {
	l.minions.settle()
	for name, user := range l.users {
		user.jobs.settle()
		if user.results.settle(); user.bytes() == 0 {
			delete(l.users, name)
		}
	}
}

func (g *group) queue(name string) *queue {
	if g.byName[name] == nil {
		if g.byName == nil {
			g.byName = map[string]*queue{}
		}
		g.byName[name] = &queue{name: name, group: g}
		g.queues = append(g.queues, g.byName[name])
	}
	return g.byName[name]
}

func (g *group) largest() (largest *queue) {
	var most int64
	for _, q := range g.queues {
		if q.bytes > most {
			largest, most = q, q.bytes
		}
	}
	return largest
}

func (g *group) settle() {
	g.queues = slices.DeleteFunc(g.queues, func(q *queue) bool {
		for _, each := range q.entries[:q.aside] {
			q.add(each.bytes)
		}
		if q.aside = 0; len(q.entries) == 0 {
			delete(g.byName, q.name)
		}
		return len(q.entries) == 0
	})
}

func (q *queue) add(bytes int32) {
	q.bytes += int64(bytes)
	q.group.bytes += int64(bytes)
}

func (q *queue) find(job int64) (at int, found bool) {
	byJob := func(each entry, job int64) int { return cmp.Compare(each.job, job) }
	return slices.BinarySearchFunc(q.entries, job, byJob)
}

// set must not be called while entries are set aside.
func (q *queue) set(changed entry) {
	at, found := q.find(changed.job)
	if !found {
		q.entries = slices.Insert(q.entries, at, entry{})
	}
	q.add(changed.bytes - q.entries[at].bytes)
	q.entries[at] = changed
}

// remove returns the bytes of the entry, unless they were set aside.
func (q *queue) remove(job int64) (bytes int64) {
	at, found := q.find(job)
	switch {
	case !found:
		return 0
	case at < q.aside:
		q.aside--
	default:
		bytes = int64(q.entries[at].bytes)
		q.add(-q.entries[at].bytes)
	}
	// The oldest go first, so few entries come before this one.
	copy(q.entries[1:], q.entries[:at])
	q.entries = q.entries[1:]
	return bytes
}

func (q *queue) oldest() entry { return q.entries[q.aside] }

// setAside passes over the oldest entry, and returns its bytes.
func (q *queue) setAside() int64 {
	bytes := q.oldest().bytes
	q.add(-bytes)
	q.aside++
	return int64(bytes)
}
