package secret

import (
	"io"
	"sync"
)

// Writer masks a stream. It holds back what may be the start of a secret, so one that comes in pieces is found.
// It is safe for any number of goroutines.
type Writer struct {
	// To receives the masked stream, and Mask returns the current mask.
	To   io.Writer
	Mask func() Mask

	mu sync.Mutex
	// recent has what is held back, after a little of what came before it.
	recent string
	place  cursor
}

// Write implements io.Writer.
func (w *Writer) Write(data []byte) (int, error) { return len(data), w.pass(data, true) }

// Flush ends the stream, and writes what was held back.
func (w *Writer) Flush() error { return w.pass(nil, false) }

func (w *Writer) pass(data []byte, more bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if mask := w.Mask(); mask.HasSecrets() || w.recent != "" {
		text := w.recent + string(data)
		data = mask.advance(nil, text, &w.place, more)
		done := max(w.place.next-lookBack, 0)
		w.recent, w.place = text[done:], cursor{w.place.next - done, max(w.place.hiddenTo-done, 0)}
	}
	if len(data) == 0 {
		return nil
	}
	_, err := w.To.Write(data)
	return err
}
