package master

import (
	"context"
	"errors"
	"sync"
	"time"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/master/internal/pillars"
	"brine/master/internal/transfers"
	"brine/proto"
	"brine/transport"
)

// Each place is worth one chunk of memory, which makes 30 MiB for the whole fleet.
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

// places is a counting semaphore that serves its waiters in order.
type places chan struct{}

func (p places) tryTake() bool {
	select {
	case p <- struct{}{}:
		return true
	default:
		return false
	}
}

// fileService answers the minions' file requests.
type fileService struct {
	roots                 filetree.Func
	stage                 *transfers.Stage
	pillars               *pillars.Service
	turns, spares, writes places
}

func (d *daemon) newFileService() *fileService {
	roots := filetree.NewHiding(func() []config.FileRoot { return d.config.Load().FileRoots }, d.hiddenFiles)
	return &fileService{
		roots: roots.Answer, stage: d.stage, pillars: d.pillars,
		turns: make(places, fileTurns), spares: make(places, spareReplies), writes: make(places, waitingWrites),
	}
}

func (d *daemon) hiddenFiles() filetree.Hidden {
	settings := d.config.Load()
	private := []string{d.first.StateDir(), d.first.KeyFile()}
	for _, root := range settings.PillarRoots {
		private = append(private, root.Dirs...)
	}
	return filetree.Hidden{Ignore: settings.FileIgnore, Private: private}
}

func (s *fileService) depths() map[string]int {
	return map[string]int{"file_readers": len(s.turns), "file_writes": len(s.writes)}
}

// fileQueue has the file requests of one link. A goroutine serves it while it has any.
type fileQueue struct {
	*fileService
	link *transport.MinionLink

	mu      sync.Mutex
	waiting []*transport.Request
	serving bool
	// arrived cuts short a wait for the link to drain.
	arrived chan struct{}
}

// add never blocks.
func (q *fileQueue) add(request *transport.Request) {
	_, isWrite := request.Message.(*proto.StagedWrite)
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= maxWaitingRequests || isWrite && !q.writes.tryTake() {
		request.Reply(proto.Encode(proto.Refuse(proto.CodeUnavailable, "the file server is busy")))
		return
	}
	q.waiting = append(q.waiting, request)
	if !q.serving {
		q.serving, q.arrived = true, make(chan struct{}, 1)
		go q.serve()
	}
	places(q.arrived).tryTake()
}

func (q *fileQueue) serve() {
	for q.hasMore() {
		select {
		case q.turns <- struct{}{}:
			q.takeTurn()
			<-q.turns
		case <-q.link.Context().Done():
			q.answerNext()
		}
	}
}

func (q *fileQueue) hasMore() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.serving = len(q.waiting) > 0; !q.serving {
		q.waiting = nil
	}
	return q.serving
}

// takeTurn answers requests while it has places for the replies, and returns
// once those have left memory. So a minion that reads nothing holds one turn and
// a few spares, until its link fails.
func (q *fileQueue) takeTurn() {
	spares := 0
	for answered, poll := 0, firstDrainPoll; ; {
		unsent := q.link.UnsentReplies()
		if q.link.Context().Err() != nil {
			unsent = 0
		}
		for ; spares > max(unsent-1, 0); spares-- {
			<-q.spares
		}
		// Others get their turn after a window, if any can be waiting.
		mayGoOn := answered < proto.FileWindow || len(q.turns) < fileTurns
		if mayGoOn && unsent == spares+1 && unsent < maxUnsentReplies && q.spares.tryTake() {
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

func (q *fileQueue) answerNext() bool {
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
		<-q.writes
	}
	request.Reply(proto.Encode(reply))
	filetree.Recycle(reply)
	return true
}

func (q *fileQueue) answer(ctx context.Context, request proto.Message) (proto.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch request := request.(type) {
	case *proto.PillarRead:
		return q.pillars.ReadParked(q.link.Session().Minion, request)
	case *proto.StagedRead, *proto.StagedWrite:
		return q.stage.Answer(ctx, q.link.Session().Minion, request)
	default:
		return q.roots(ctx, request)
	}
}
