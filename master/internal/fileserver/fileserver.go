// Package fileserver answers minions' requests for files: those of file_roots, those of `ctl cp`, and large pillars.
//
// The gateway makes a Queue for each link and adds the link's requests to it. The Server's job is to bound the memory
// and the open files that this takes, and to share them fairly, so that a slow minion holds up no other.
package fileserver

import (
	"context"
	"errors"
	"sync"
	"time"

	"brine/internal/filetree"
	"brine/master/internal/pillars"
	"brine/master/internal/transfers"
	"brine/proto"
	"brine/transport"
)

// Each slot of the first three limits can hold one chunk in memory, which makes 30 MiB for the whole fleet.
const (
	// fileTurns bounds the minions that are served at once, and so the open files.
	fileTurns = 256
	// spareReplies bounds the unsent replies beyond each turn's first.
	spareReplies = 128
	// waitingWrites bounds the uploaded chunks that are not on disk yet.
	waitingWrites = 128

	// maxUnsentReplies and maxWaitingRequests are one minion's limits.
	maxUnsentReplies   = proto.FileWindow
	maxWaitingRequests = 2 * proto.FileWindow

	firstDrainPoll = 200 * time.Microsecond
	lastDrainPoll  = 50 * time.Millisecond
)

// semaphore is a counting semaphore that serves its waiters in order.
type semaphore chan struct{}

func (s semaphore) tryTake() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

// Config has the sources of the files that minions read and write.
type Config struct {
	// Roots serves file_roots.
	Roots filetree.Func
	// Stage has the files of `ctl cp`.
	Stage *transfers.Stage
	// Pillars has the large pillars that wait on disk.
	Pillars *pillars.Service
}

// Server holds the limits that all minions share. It is safe for any number of goroutines.
type Server struct {
	config                Config
	turns, spares, writes semaphore
}

// New returns a server. It starts no goroutine.
func New(config Config) *Server {
	return &Server{
		config: config,
		turns:  make(semaphore, fileTurns),
		spares: make(semaphore, spareReplies),
		writes: make(semaphore, waitingWrites),
	}
}

// NewQueue returns the queue for one link's requests.
func (s *Server) NewQueue(link *transport.MinionLink) *Queue { return &Queue{server: s, link: link} }

// Depths returns how many minions are being served and how many uploaded chunks wait, for the metrics.
func (s *Server) Depths() map[string]int {
	return map[string]int{"file_readers": len(s.turns), "file_writes": len(s.writes)}
}

// Queue has the file requests of one link. A goroutine serves it while it has any.
type Queue struct {
	server *Server
	link   *transport.MinionLink

	mu      sync.Mutex
	waiting []*transport.Request
	serving bool
	// arrived cuts short a wait for the link to drain.
	arrived chan struct{}
}

// Add queues a request, or refuses it if too many are waiting. It never blocks.
func (q *Queue) Add(request *transport.Request) {
	_, isWrite := request.Message.(*proto.StagedWrite)
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= maxWaitingRequests || isWrite && !q.server.writes.tryTake() {
		request.Reply(proto.Encode(proto.Refuse(proto.CodeUnavailable, "the file server is busy")))
		return
	}
	q.waiting = append(q.waiting, request)
	if !q.serving {
		q.serving, q.arrived = true, make(chan struct{}, 1)
		go q.serve()
	}
	semaphore(q.arrived).tryTake()
}

func (q *Queue) serve() {
	for q.hasMore() {
		select {
		case q.server.turns <- struct{}{}:
			q.takeTurn()
			<-q.server.turns
		case <-q.link.Context().Done():
			q.answerNext()
		}
	}
}

func (q *Queue) hasMore() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.serving = len(q.waiting) > 0; !q.serving {
		q.waiting = nil
	}
	return q.serving
}

// takeTurn answers requests for as long as it has slots for the replies, and returns once those have been sent. A
// minion that reads nothing therefore holds one turn and a few spare slots, until its link fails.
func (q *Queue) takeTurn() {
	spares := 0
	for answered, poll := 0, firstDrainPoll; ; {
		unsent := q.link.UnsentReplies()
		if q.link.Context().Err() != nil {
			unsent = 0
		}
		for ; spares > max(unsent-1, 0); spares-- {
			<-q.server.spares
		}
		// After one window of replies, give up the turn if other minions may be waiting for one.
		mayGoOn := answered < proto.FileWindow || len(q.server.turns) < fileTurns
		if mayGoOn && unsent == spares+1 && unsent < maxUnsentReplies && q.server.spares.tryTake() {
			spares++
		}
		switch {
		case mayGoOn && unsent <= spares && q.answerNext():
			answered, poll = answered+1, firstDrainPoll
		case unsent == 0:
			return
		default:
			select {
			case <-q.arrived:
			case <-time.After(poll):
				poll = min(2*poll, lastDrainPoll)
			}
		}
	}
}

func (q *Queue) answerNext() bool {
	q.mu.Lock()
	if len(q.waiting) == 0 {
		q.mu.Unlock()
		return false
	}
	request := q.waiting[0]
	q.waiting[0], q.waiting = nil, q.waiting[1:]
	q.mu.Unlock()

	reply, err := q.answer(q.link.Context(), request.Message)
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok {
		reply = refusal
	} else if err != nil {
		reply = proto.Refuse(proto.CodeFileFault, "the master cannot use its staged files: "+err.Error())
	}
	if _, isWrite := request.Message.(*proto.StagedWrite); isWrite {
		<-q.server.writes
	}
	request.Reply(proto.Encode(reply))
	filetree.Recycle(reply)
	return true
}

func (q *Queue) answer(ctx context.Context, request proto.Message) (proto.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch request := request.(type) {
	case *proto.PillarRead:
		return q.server.config.Pillars.ReadParked(q.link.Session().Minion, request)
	case *proto.StagedRead, *proto.StagedWrite:
		return q.server.config.Stage.Answer(ctx, q.link.Session().Minion, request)
	default:
		return q.server.config.Roots(ctx, request)
	}
}
