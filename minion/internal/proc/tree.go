package proc

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

var (
	errClosed  = errors.New("the job has ended and can start no more processes")
	errStopped = errors.New("the job was stopped")
	errLeft    = errors.New("the minion is stopping")
)

// Tree is every process that one job started, however indirectly. Its methods
// may be called at the same time.
type Tree struct {
	runner *Runner
	name   string
	// job is empty if the tree keeps no records.
	job Job

	mu       sync.Mutex
	children []*child
	// refusal is why the tree starts no more processes, if it does not.
	refusal error
	// left is set by Leave.
	left bool
}

// child is a process that we started, and the means to find its descendants.
type child struct {
	pid int
	tracking
	record     recordFile
	background bool

	// exited is closed once exitCode and signal are set.
	exited   chan struct{}
	exitCode int
	signal   syscall.Signal

	// stop is the one stop that the child ever needs, and stopped is closed
	// when that is over.
	stop    atomic.Pointer[stop]
	stopped chan struct{}
	// holds counts those who may still look for the child's descendants.
	holds atomic.Int32
}

func newChild() *child {
	return &child{exited: make(chan struct{}), stopped: make(chan struct{})}
}

func (c *child) running() bool { return !isClosed(c.exited) }

func (c *child) hold() { c.holds.Add(1) }

func (c *child) letGo() {
	if c.holds.Add(-1) == 0 {
		c.untrack()
	}
}

// start spawns a child of the tree, which the caller must let go. The lock is
// held throughout, so that a Stop either prevents the child or sees it.
func (t *Tree) start(launch *launch, files stdio) (*child, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.refusal != nil {
		return nil, t.refusal
	}
	if t.left {
		return nil, errLeft
	}
	launch.marker = rand.Text()
	kept := t.beginRecord(launch)
	child, err := t.runner.spawn(launch, files)
	if err != nil {
		kept.remove()
		return nil, err
	}
	if child.record, child.background = kept, launch.background; kept != "" {
		kept.add(child.identity())
	}
	child.holds.Store(2)
	t.children = append(t.children, child)
	t.runner.log.Debug().Str("job", t.name).Str("program", launch.path).Int("pid", child.pid).Msg("started a process")
	return child, nil
}

// withChildren calls use with the children so far, which stay tracked until it
// returns even if the tree is closed.
func (t *Tree) withChildren(use func([]*child)) {
	t.mu.Lock()
	children := slices.Clone(t.children)
	for _, child := range children {
		child.hold()
	}
	t.mu.Unlock()
	if len(children) > 0 {
		use(children)
	}
	for _, child := range children {
		child.letGo()
	}
}

// PIDs lists the direct children that are running.
func (t *Tree) PIDs() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	var pids []int
	for _, child := range t.children {
		if child.running() {
			pids = append(pids, child.pid)
		}
	}
	return pids
}

// Signal sends a signal to every process of the tree. Windows knows only the
// signals that end a process.
func (t *Tree) Signal(signal syscall.Signal) (err error) {
	t.withChildren(func(children []*child) { err = newSweep(children).signal(signal) })
	return err
}

// Stop sends first to every process of the tree, and kills those that are left
// after the grace. It returns when all are gone, or have outlasted killWait.
// From then on Run starts nothing and reports Cancelled.
//
// A second Stop joins the first, and cuts its grace short if it is SIGKILL.
func (t *Tree) Stop(first syscall.Signal) {
	t.mu.Lock()
	t.refusal = cmp.Or(t.refusal, errStopped)
	t.mu.Unlock()
	t.stopAll(first)
}

func (t *Tree) stopAll(first syscall.Signal) {
	t.withChildren(func(children []*child) { t.stopChildren(children, first, Cancelled) })
}

// Close ends the tracking. Whatever still runs lives on, out of reach.
func (t *Tree) Close() {
	t.mu.Lock()
	children := t.children
	t.children, t.refusal = nil, cmp.Or(t.refusal, errClosed)
	t.mu.Unlock()
	for _, child := range children {
		child.letGo()
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
