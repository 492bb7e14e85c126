package sealed

import (
	"fmt"

	"brine/master/internal/store"
)

const mailPlace = "mail"

// sharedWrapper also seals the stream of jobs, which carries arguments and small results, and the mail,
// which carries events and live output.
type sharedWrapper struct {
	*wrapper
	streams
}

// streams has what a store.Shared adds. It is two levels down, so that what wrapper has or inherits wins.
type streams struct{ inner }

type inner struct{ store.Shared }

func entryPlace(number int64) string { return fmt.Sprint("entry ", number) }

func (s *sharedWrapper) Entries(stream store.Stream, after int64) ([]store.Entry, error) {
	entries, err := s.Shared.Entries(stream, after)
	for at, entry := range entries {
		var opened bool
		if entries[at].Data, opened = s.keys.open(entry.Data, entryPlace(entry.Number)); !opened {
			return entries[:at], fmt.Errorf("%w: none of its keys opens entry %d", store.ErrBehind, entry.Number)
		}
	}
	return entries, err
}

func (s *sharedWrapper) Begin(stream store.Stream) (store.Turn, error) {
	held, err := s.Shared.Begin(stream)
	if err != nil || stream != store.JobStream {
		return held, err
	}
	return turn{held, s.wrapper}, nil
}

type turn struct {
	store.Turn
	sealer *wrapper
}

func (t turn) Commit(batch *store.Batch, entry []byte) error {
	sealed, err := t.sealer.sealBatch(batch)
	if err != nil {
		t.Abandon()
		return err
	}
	return t.Turn.Commit(sealed, t.sealer.keys.seal(entry, entryPlace(t.Last()+1)))
}

func (s *sharedWrapper) Send(to []string, data []byte) error {
	return s.Shared.Send(to, s.keys.seal(data, mailPlace))
}

// Receive drops what it cannot open: mail may be lost.
func (s *sharedWrapper) Receive(to string) (mail [][]byte, err error) {
	received, err := s.Shared.Receive(to)
	for _, sealed := range received {
		if data, opened := s.keys.open(sealed, mailPlace); opened {
			mail = append(mail, data)
		}
	}
	return mail, err
}
