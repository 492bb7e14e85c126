package proto

import (
	"crypto/sha256"
	"errors"
)

// Upload is one piece of a large request. The master keeps the pieces on disk, so the request
// outlasts its link and both processes. The reply is an Uploaded, or for the piece that completes
// the request, the request's own reply. After CodeUnsupported the request is sent whole.
type Upload struct {
	// Digest and Size are those of the request, with an envelope whose number is 0.
	Digest [sha256.Size]byte `msgpack:"digest"`
	Size   int64             `msgpack:"size"`
	// Data is ignored unless Offset equals the number of bytes that the master already has.
	Offset int64  `msgpack:"offset"`
	Data   []byte `msgpack:"data"`
}

// Uploaded says how much of a request the master has.
type Uploaded struct {
	Offset int64 `msgpack:"offset"`
}

// CarriesResults reports whether a message is of a kind that may be sent as Uploads.
func (e Encoded) CarriesResults() bool { return e.Kind == kindReport || e.Kind == kindSiteReports }

// Kind implements Message.
func (*Upload) Kind() Kind { return kindUpload }

// Kind implements Message.
func (*Uploaded) Kind() Kind { return kindUploaded }

func (u *Upload) validate() error {
	if u.Size < EnvelopeSize || u.Size > MaxMessage || u.Offset < 0 || u.Offset > u.Size-int64(len(u.Data)) {
		return errors.New("the piece lies outside its request, or the request's size is out of range")
	}
	return nil
}

func (u *Uploaded) validate() error {
	if u.Offset < 0 || u.Offset > MaxMessage {
		return errors.New("the offset is out of range")
	}
	return nil
}
