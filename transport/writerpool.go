package transport

import (
	"runtime"
	"sync"
)

// writerPool writes for all of a master's peers with a few goroutines. Otherwise a job for the whole fleet would
// start a goroutine for each peer, and grow its stack for a single write. A worker never blocks on a socket.
type writerPool struct {
	mu            sync.Mutex
	waiting       []*peer
	workers, most int
}

func newWriterPool() *writerPool { return &writerPool{most: runtime.GOMAXPROCS(0)} }

func (w *writerPool) add(p *peer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = append(w.waiting, p)
	if w.workers < min(len(w.waiting), w.most) {
		w.workers++
		go w.work()
	}
}

func (w *writerPool) work() {
	for p := w.next(); p != nil; p = w.next() {
		p.write(false)
	}
}

func (w *writerPool) next() *peer {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) == 0 {
		w.waiting = nil
		w.workers--
		return nil
	}
	p := w.waiting[0]
	w.waiting[0], w.waiting = nil, w.waiting[1:]
	return p
}
