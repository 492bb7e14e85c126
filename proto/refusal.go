package proto

import (
	"errors"
	"fmt"
	"strings"
)

const maxReason = 1 << 10

// Code is the machine-readable reason for a refusal.
type Code string

// The reasons for a refusal.
const (
	// CodeVersion means that the master does not speak the minion's protocol version.
	CodeVersion Code = "version"
	// CodeWrongPort means that the minion dialled the other of the master's two ports.
	CodeWrongPort Code = "wrong_port"
	// CodeUnknownSession asks the minion to sign in again.
	CodeUnknownSession Code = "unknown_session"
	// CodePending means that the key awaits an operator. More verdicts follow.
	CodePending Code = "pending"
	// CodeRejected means that an operator rejected the key.
	CodeRejected Code = "rejected"
	// CodeDenied means that the id belongs to another key, or that no more keys can wait.
	CodeDenied Code = "denied"
	// CodeConflict means that another live process has the same key.
	CodeConflict Code = "conflict"
	// CodeUnavailable means that the same request may work later.
	CodeUnavailable Code = "unavailable"
	// CodeForbidden means that this minion may never make this request.
	CodeForbidden Code = "forbidden"
	// CodeNotFound means that what the request is about does not exist.
	CodeNotFound Code = "not_found"
	// CodeLate means that a job's start-by time has passed.
	CodeLate Code = "late"
	// CodeCancelled means that an operator has cancelled the job.
	CodeCancelled Code = "cancelled"
	// CodeUnsupported means that the master does not know this kind of request.
	CodeUnsupported Code = "unsupported"
)

// Refusal is the master's negative answer to a handshake or a request.
type Refusal struct {
	Code   Code   `msgpack:"code"`
	Reason string `msgpack:"reason"`
}

// Refuse returns a refusal with a human-readable reason.
func Refuse(code Code, reason string) *Refusal {
	return &Refusal{Code: code, Reason: strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")}
}

// Refused reports whether err is a refusal with that code.
func Refused(err error, code Code) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && refusal.Code == code
}

func (r *Refusal) Error() string { return r.Reason }

// Kind implements Message.
func (*Refusal) Kind() Kind { return kindRefusal }

func (r *Refusal) validate() error {
	if r == nil {
		return nil
	}
	if len(r.Reason) > maxReason {
		return fmt.Errorf("a reason of %d bytes is over the limit of %d", len(r.Reason), maxReason)
	}
	return checkLabels(string(r.Code))
}
