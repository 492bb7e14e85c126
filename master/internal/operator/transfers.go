package operator

import (
	"io"
	"os"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/store"
	"brine/master/internal/transfers"
	"brine/proto"
)

// mayCopy is only a first check, since files reach a minion only through a job. A transfer is invisible to all but its
// owner and administrators.
func (s *Service) mayCopy(p gate.Principal) error {
	if p.Runs(proto.ReceiveFunction).Nowhere() && p.Runs(proto.SendFunction).Nowhere() {
		return s.Gate.Deny(p, store.Audit{Action: "transfer"}, "copy files, which takes %s or %s",
			proto.ReceiveFunction, proto.SendFunction)
	}
	return nil
}

// Stage opens a transfer, with what its job's targets are to read.
func (s *Service) Stage(p gate.Principal, payload io.Reader) (api.Transfer, error) {
	if err := s.mayCopy(p); err != nil {
		return api.Transfer{}, err
	}
	id, hash, err := s.Transfers.Create(ownerTag(p), payload)
	return api.Transfer{ID: id, SHA256: hash.String()}, err
}

// Transfer says how far a transfer has come.
func (s *Service) Transfer(p gate.Principal, id string) (api.Transfer, error) {
	if err := s.mayCopy(p); err != nil {
		return api.Transfer{}, err
	}
	if !mayUseTransfer(p, id) {
		return api.Transfer{}, transfers.ErrNotFound
	}
	moved, err := s.Transfers.Moved(id)
	return api.Transfer{ID: id, Moved: moved}, err
}

// DeleteTransfer removes a transfer, if there is one.
func (s *Service) DeleteTransfer(p gate.Principal, id string) error {
	if err := s.mayCopy(p); err != nil || !mayUseTransfer(p, id) {
		return err
	}
	return s.Transfers.Delete(id)
}

// StagedFile opens the file that a minion has sent.
func (s *Service) StagedFile(p gate.Principal, id string, minion jobs.MinionID) (*os.File, error) {
	if !p.Runs(proto.SendFunction).Has(minion) {
		return nil, s.Gate.Deny(p, store.Audit{Action: "transfer", Target: string(minion)},
			"copy files from that minion")
	}
	if !mayUseTransfer(p, id) {
		return nil, transfers.ErrNotFound
	}
	return s.Transfers.Open(id, minion)
}

// DropStagedFile removes the file that a minion has sent, if there is one.
func (s *Service) DropStagedFile(p gate.Principal, id string, minion jobs.MinionID) error {
	if err := s.mayCopy(p); err != nil || !mayUseTransfer(p, id) {
		return err
	}
	return s.Transfers.Drop(id, minion)
}

// Backup writes the master's key and store.
func (s *Service) Backup(p gate.Principal, to io.Writer) error {
	record := store.Audit{Action: "backup"}
	if !p.IsAdmin() {
		return s.Gate.Deny(p, record, "take a backup")
	}
	return s.Audit.Do(p.Sign(record), func() error { return s.Backups.Write(to) })
}
