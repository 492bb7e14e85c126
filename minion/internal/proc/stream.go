package proc

import (
	"errors"
	"io"
	"math"
	"os"
	"sync"
	"time"
)

const (
	// After a command ends, others that hold its pipe get this long and this
	// many bytes to finish. That is for the tee in `exec > >(tee log)`.
	lingerTime  = 80 * time.Millisecond
	lingerBytes = 256 << 10

	// Most commands write little, so a stream starts with a small buffer.
	smallRead = 512
	largeRead = 64 << 10
)

// stream collects what comes through one pipe.
type stream struct {
	source *pipe
	limit  int64
	live   io.Writer
	buffer []byte

	interrupt sync.Once
	// done is closed when output is final and the pipe is closed or drained.
	done   chan struct{}
	output Output
}

func (r *Runner) startStream(source *pipe, limit int64, live io.Writer) *stream {
	s := &stream{source: source, limit: limit, live: live, buffer: make([]byte, smallRead), done: make(chan struct{})}
	r.remember(s)
	go func() {
		defer close(s.done)
		defer r.forget(s)
		if ended := s.collect(); ended {
			source.Close()
		} else {
			r.drain(source)
		}
	}()
	return s
}

// finishStreams makes the streams take what has been written, and waits for it.
func finishStreams(streams []*stream) {
	for _, s := range streams {
		s.interrupt.Do(func() { _ = s.source.SetReadDeadline(time.Now()) }) // It fails only if already closed.
	}
	for _, s := range streams {
		<-s.done
	}
}

// collect reads until it is interrupted, and reports whether the pipe ended.
func (s *stream) collect() (ended bool) {
	if s.read(math.MaxInt64) {
		return true
	}
	// All that the command wrote is now in the pipe or before it. That much is
	// read with no deadline, so a starved minion still loses none of it.
	_ = s.source.SetReadDeadline(time.Time{})
	if s.read(s.source.buffered()) {
		return true
	}
	_ = s.source.SetReadDeadline(time.Now().Add(lingerTime))
	return s.read(lingerBytes)
}

// read takes count bytes, or fewer if the deadline passes or the pipe ends.
func (s *stream) read(count int64) (ended bool) {
	for count > 0 {
		n, err := s.source.Read(s.buffer[:min(int64(len(s.buffer)), count)])
		s.keep(s.buffer[:n])
		if err != nil {
			return !errors.Is(err, os.ErrDeadlineExceeded)
		}
		if count -= int64(n); n == smallRead && len(s.buffer) == smallRead {
			s.buffer = make([]byte, largeRead)
		}
	}
	return false
}

func (s *stream) keep(data []byte) {
	kept := data[:min(int64(len(data)), s.limit-int64(len(s.output.Data)))]
	s.output.Cut += int64(len(data) - len(kept))
	s.output.Data = append(s.output.Data, kept...)
	if len(data) > 0 {
		_, _ = s.live.Write(data) // A watcher's trouble is not the command's.
	}
}

// drain finds a reader for a pipe that some process still holds.
func (r *Runner) drain(source *pipe) {
	_ = source.SetReadDeadline(time.Time{})
	err := r.startDrain(source)
	if err == nil {
		source.Close()
		return
	}
	r.log.Warn().Err(err).Msg("cannot start a drain: a daemon's output will break when the minion stops")
	go discard(source)
}

// discard reads a pipe to its end.
func discard(source *pipe) {
	defer source.Close()
	_, _ = io.Copy(io.Discard, source)
}
