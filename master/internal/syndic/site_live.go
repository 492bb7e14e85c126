package syndic

import (
	"context"
	"errors"

	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/proto"
)

// liveOutput sends the live output of a forwarded job. It has its own goroutine, so that it delays no result.
type liveOutput struct {
	watcher *dispatch.Watcher
	// asked counts the upper master's requests for each minion's output. An entry is deleted when the upper master
	// says that nobody is following. Site.mu guards it.
	asked map[jobs.MinionID]int
}

func (s *Site) follow(ctx context.Context, upper jobs.Key, minions []jobs.MinionID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	job := s.forwarded[upper]
	if job == nil {
		return
	}
	if job.liveOutput == nil {
		job.liveOutput = &liveOutput{watcher: s.Dispatcher.Watch(job.Local), asked: map[jobs.MinionID]int{}}
		s.tasks.Go(func() { s.sendOutput(ctx, job) })
	}
	for _, id := range minions {
		job.liveOutput.asked[id]++
	}
	s.Dispatcher.FollowMore(job.liveOutput.watcher, minions)
}

func (s *Site) sendOutput(ctx context.Context, job *forwardedJob) {
	watcher := job.liveOutput.watcher
	defer watcher.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-job.ended:
			return
		case <-watcher.Wake():
		}
		for _, piece := range watcher.TakeOutput() {
			s.sendPiece(ctx, job, piece)
		}
	}
}

// sendPiece tries only once, because the upper master asks for the output again on a new link.
func (s *Site) sendPiece(ctx context.Context, job *forwardedJob, piece dispatch.Piece) {
	s.mu.Lock()
	asked := job.liveOutput.asked[piece.Minion]
	_, pending := job.pending[piece.Minion]
	s.mu.Unlock()
	if asked == 0 || !pending {
		return
	}
	_, err := s.Uplink.CallOnce(ctx, &proto.SiteOutput{
		Minion: piece.Minion, Output: proto.Output{Job: job.Upper, Offset: piece.Offset, Data: piece.Data},
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok && refusal.Code == proto.CodeNotFound &&
		job.liveOutput.asked[piece.Minion] == asked {
		delete(job.liveOutput.asked, piece.Minion)
	}
}
