package transfers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"brine/internal/filetree"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// Read gives a target of a running cp.receive a part of its job's payload.
func (s *Stage) Read(minion jobs.MinionID, request *proto.StagedRead) (proto.Message, error) {
	t, err := s.admit(minion, request.Job, proto.ReceiveFunction)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(t.dir, payloadFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	chunk, err := filetree.ReadChunk(file, request.Offset)
	if err == nil {
		s.count(t, payloadFile, len(chunk.Data))
	}
	return chunk, err
}

// Write takes a part of the one file that a target of a running cp.send may send.
func (s *Stage) Write(minion jobs.MinionID, request *proto.StagedWrite) (proto.Message, error) {
	t, err := s.admit(minion, request.Job, proto.SendFunction)
	if err != nil {
		return nil, err
	}
	file, err := s.openUpload(t, fileName(minion), request.Size)
	if err != nil {
		return nil, err
	}
	_, err = file.WriteAt(request.Data, request.Offset)
	s.count(t, fileName(minion), len(request.Data))
	return &proto.Ack{}, errors.Join(err, file.Close())
}

// openUpload opens the file that a minion is sending. It reserves room for the whole file at the first chunk, so that
// uploads which have begun cannot starve each other.
func (s *Stage) openUpload(t *transfer, name string, size int64) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := filepath.Join(t.dir, name)
	switch reserved, begun := t.sizes[name]; {
	case t.uploads[name] != nil && t.uploads[name].evicted:
		return nil, proto.Refuse(proto.CodeForbidden, "the master dropped the file, as the largest, "+
			"when its room for staged files was full")
	case begun && reserved == size:
		if t.uploads[name] == nil {
			t.uploads[name] = &upload{began: time.Now()}
		}
		return os.OpenFile(path, os.O_WRONLY, 0)
	case begun:
		return nil, proto.Refuse(proto.CodeForbidden, "the file was begun with another size")
	case size > s.limit():
		return nil, proto.Refuse(proto.CodeForbidden, fmt.Sprintf("the file has %d bytes, and the master stages at "+
			"most %d: compress or split it", size, s.limit()))
	}
	if err := s.reserve(t, name, size); errors.Is(err, ErrFull) {
		return nil, proto.Refuse(proto.CodeUnavailable, "the master's room for staged files is full")
	} else if err != nil {
		return nil, err
	}
	t.uploads[name] = &upload{began: time.Now()}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// The size on disk is how the next start knows the room taken.
	if err := file.Truncate(size); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *Stage) count(t *transfer, name string, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.moved += int64(bytes)
	if file := t.uploads[name]; file != nil {
		// A chunk may come twice, and must not take the count past the file's size.
		file.arrived = min(file.arrived+int64(bytes), t.sizes[name])
	}
	t.touched = time.Now()
}

// admit returns the transfer of a job that is running the function on the minion.
func (s *Stage) admit(minion jobs.MinionID, job jobs.ID, function string) (*transfer, error) {
	key := jobs.Key{ID: job}
	delivery, err := s.config.Store.Delivery(key, minion)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if err != nil || !delivery.TakesResult() {
		return nil, proto.Refuse(proto.CodeForbidden, "no such job of `ctl cp` is running on this minion")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.byJob[job]
	if t == nil {
		summary, err := s.config.Store.Job(key)
		if err != nil {
			return nil, err
		}
		if t = s.byID[summary.Job.IdempotencyKey]; t == nil {
			return nil, proto.Refuse(proto.CodeNotFound, "the master has no transfer for this job: "+
				"each run needs a new `ctl cp`")
		}
		t.job, t.function, s.byJob[job] = job, summary.Job.Call.Function, t
	}
	if t.function != function {
		return nil, proto.Refuse(proto.CodeForbidden, "the job does not ask for that")
	}
	return t, nil
}
