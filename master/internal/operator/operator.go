// Package operator has the calls that an operator can make, as methods of Service. Each takes a gate.Principal, checks
// its rights and writes the audit log. So the local socket, HTTPS, Salt's routes, runners and the reactor cannot
// differ in what they allow.
//
// A new call refuses with Gate.Deny, and makes its change inside Audit.Do. It reads jobs through jobsFor, which leaves
// out what the caller may not see. Classify turns its error into one of the API's.
package operator

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/internal/config"
	"brine/master/internal/audit"
	"brine/master/internal/backup"
	"brine/master/internal/caller"
	"brine/master/internal/dispatch"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/gate"
	"brine/master/internal/keys"
	"brine/master/internal/pillars"
	"brine/master/internal/store"
	"brine/master/internal/transfers"
)

// Service holds what the calls work on. It is safe for any number of goroutines.
type Service struct {
	Gate       *gate.Gate
	Audit      *audit.Log
	Fleet      *fleet.Fleet
	Registry   *keys.Registry
	Pillars    *pillars.Service
	Dispatcher *dispatch.Dispatcher
	Store      store.Store
	Transfers  *transfers.Stage
	Backups    *backup.Source
	Events     *events.Bus
	// Config returns the configuration in force.
	Config func() *config.Master
	Log    zerolog.Logger

	// committing counts the new jobs that are with the dispatcher.
	committing atomic.Int32
}

// Classify gives any error of a call the code that callers go by.
func Classify(err error) *api.Error {
	code := api.CodeInternal
	var known *api.Error
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, store.ErrNotFound), errors.Is(err, keys.ErrNoToken), errors.Is(err, transfers.ErrNotFound):
		code = api.CodeNotFound
	case errors.Is(err, keys.ErrKeyChanged), errors.Is(err, keys.ErrMasterKey),
		errors.Is(err, keys.ErrTooManyTokens), errors.Is(err, dispatch.ErrKeyReused), errors.Is(err, transfers.ErrFull):
		code = api.CodeConflict
	case errors.Is(err, dispatch.ErrStopped), errors.Is(err, caller.ErrGone):
		code = api.CodeStopping
	case errors.Is(err, store.ErrUncertain):
		code = api.CodeUncertain
	case errors.As(err, new(*dispatch.StoreError)), errors.Is(err, store.ErrUnavailable):
		code = api.CodeUnavailable
	}
	return &api.Error{Code: code, Message: err.Error()}
}

// ReadAudit returns a page of the audit log.
func (s *Service) ReadAudit(p gate.Principal, query audit.Query) (api.AuditPage, error) {
	if !p.MayReadAudit() {
		return api.AuditPage{}, s.Gate.Deny(p, store.Audit{Action: "audit.read"}, "read the audit log")
	}
	return s.Audit.Read(query)
}

func joinIDs[ID ~string](ids []ID) string {
	var list strings.Builder
	for i, id := range ids {
		if i > 0 {
			list.WriteByte(',')
		}
		list.WriteString(string(id))
	}
	return list.String()
}

func nameSome[ID ~string](ids []ID) string {
	const most = 20
	if len(ids) > most {
		return fmt.Sprintf("%.2000s and %d more", joinIDs(ids[:most]), len(ids)-most)
	}
	return fmt.Sprintf("%.2000s", joinIDs(ids))
}
