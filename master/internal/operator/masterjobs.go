package operator

import (
	"errors"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
)

// MasterJobPoll is how often the record of a running runner or wheel function is read: by its master for a
// cancellation, and by a watch for its end. The dispatcher does not have such a job, and so reports neither.
const MasterJobPoll = 200 * time.Millisecond

// UpdateMasterJob changes the one target of a runner's job, if that is still open. Every change after the start
// goes through here, so that the job ends once, whichever masters try to end it. It checks no rights.
func (s *Service) UpdateMasterJob(key jobs.Key, change func(*store.Target)) (wasOpen bool, err error) {
	err = s.Store.Exclusively("master jobs", func(commit store.Commit) error {
		delivery, err := s.Store.Delivery(key, jobs.MasterID)
		if wasOpen = err == nil && delivery.State.Open(); !wasOpen {
			return err
		}
		target := store.Target{Job: key, Minion: jobs.MasterID, Delivery: delivery}
		change(&target)
		return commit(&store.Batch{Targets: []store.Target{target}})
	})
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return wasOpen, err
}

// cancelMasterJob asks the master that runs a job to stop it, and returns how many targets were open.
func (s *Service) cancelMasterJob(key jobs.Key) (targets int, err error) {
	wasOpen, err := s.UpdateMasterJob(key, func(target *store.Target) { target.Delivery.Cancel = true })
	if wasOpen {
		targets = 1
	}
	return targets, err
}
