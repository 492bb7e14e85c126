package jobrun

import (
	"slices"
	"sync"
	"time"

	"brine/jobs"
	"brine/proto"
)

const (
	// tailSize is how much recent output a job keeps for watchers. A watcher who falls further behind misses some of
	// it, so that the job never has to wait.
	tailSize = 256 << 10
	// linePause collects the lines of a chatty job into fewer messages.
	linePause = 20 * time.Millisecond
)

// tail is the end of a job's output.
type tail struct {
	mu   sync.Mutex
	data []byte
	// start is the offset of data[0], and next that of the next byte to send.
	start, next int64
	// follows counts the requests to follow. grown is nil while none is being served.
	follows int
	grown   chan struct{}
}

func (t *tail) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, output...)
	if len(t.data) > 2*tailSize {
		drop := len(t.data) - tailSize
		t.data, t.start = slices.Delete(t.data, 0, drop), t.start+int64(drop)
	}
	t.signal()
	return len(output), nil
}

func (t *tail) signal() {
	select {
	case t.grown <- struct{}{}:
	default:
	}
}

// rewind notes a new watcher, who gets the kept output from its start. It returns a channel if nothing is sending yet,
// and the caller must then do so.
func (t *tail) rewind() (grown <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next = 0
	t.follows++
	if t.grown == nil {
		t.grown = make(chan struct{}, 1)
		grown = t.grown
	}
	t.signal()
	return grown
}

func (t *tail) take(job jobs.Key) (piece *proto.Output, follows int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	offset := max(t.next, t.start)
	data := t.data[offset-t.start:]
	if len(data) > proto.MaxOutput {
		data = data[:proto.MaxOutput]
		t.signal()
	}
	t.next = offset + int64(len(data))
	return &proto.Output{Job: job, Offset: offset, Data: slices.Clone(data)}, t.follows
}

// rest reports whether sending may stop. It may not if a new watcher has arrived meanwhile.
func (t *tail) rest(follows int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.follows == follows {
		t.grown = nil
	}
	return t.grown == nil
}

// Follow sends a job's output to the master while anyone watches. It does not block.
func (p *Pool) Follow(key jobs.Key) {
	j := p.find(key)
	if j == nil {
		return
	}
	if grown := j.live.rewind(); grown != nil {
		go p.sendOutput(j, grown)
	}
}

func (p *Pool) sendOutput(j *job, grown <-chan struct{}) {
	for {
		select {
		case <-grown:
		case <-j.ctx.Done():
			return
		case <-p.ctx.Done():
			return
		}
		piece, follows := j.live.take(j.Key)
		if len(piece.Data) == 0 {
			continue
		}
		if _, err := p.Master.Call(j.ctx, piece); err != nil && j.live.rest(follows) {
			return
		}
		if len(piece.Data) < proto.MaxOutput {
			time.Sleep(linePause)
		}
	}
}
