package proto

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/jobs"
)

// Limits of the mine.
const (
	// MaxMineEntries bounds the entries of one minion, and the names in one request.
	MaxMineEntries = 256
	// MaxMineEntry bounds one packed value, and MaxMine all of one minion's entries.
	MaxMineEntry = 1 << 20
	MaxMine      = 4 << 20
	// MaxMineTarget bounds the target of a MineGet, and MaxMineAllow that of an entry.
	MaxMineTarget = 1 << 20
	MaxMineAllow  = 64 << 10
	// MaxMineAnswer bounds the values that one query returns, over all its pages.
	MaxMineAnswer = 128 << 20
)

// CodeMineFault means that a request to the mine is wrong or over a limit.
const CodeMineFault Code = "mine_fault"

// MineEntry is a value that a minion offers to others.
type MineEntry struct {
	Name string `msgpack:"name"`
	// Data is a packed value.
	Data []byte `msgpack:"data"`
	// Allow, unless empty, is a target of the type AllowType that a reader must match.
	Allow     string `msgpack:"allow,omitempty"`
	AllowType string `msgpack:"allow_type,omitempty"`
}

// MineWrite changes the entries of the session's minion, all or none. The reply is an Ack.
type MineWrite struct {
	Put    []MineEntry `msgpack:"put,omitempty"`
	Delete []string    `msgpack:"delete,omitempty"`
	// Clear deletes every entry that is in neither Put nor Keep.
	Clear bool     `msgpack:"clear,omitempty"`
	Keep  []string `msgpack:"keep,omitempty"`
}

// MineGet asks for a MinePage.
type MineGet struct {
	Target     string   `msgpack:"target"`
	TargetType string   `msgpack:"target_type"`
	Names      []string `msgpack:"names"`
	// After is the Next of the page before.
	After string `msgpack:"after,omitempty"`
}

// MinePage has the entries that the requesting minion may read, by minion.
type MinePage struct {
	Items []MineItem `msgpack:"items,omitempty"`
	// Next is empty on the last page.
	Next string `msgpack:"next,omitempty"`
}

// MineItem is one minion's entry, as another reads it.
type MineItem struct {
	Minion jobs.MinionID `msgpack:"minion"`
	Name   string        `msgpack:"name"`
	Data   []byte        `msgpack:"data"`
}

// Kind implements Message.
func (*MineWrite) Kind() Kind { return kindMineWrite }

// Kind implements Message.
func (*MineGet) Kind() Kind { return kindMineGet }

// Kind implements Message.
func (*MinePage) Kind() Kind { return kindMinePage }

// CheckMineNames returns an error if names are not valid for one minion's entries.
func CheckMineNames(names ...string) error {
	if len(names) > MaxMineEntries {
		return fmt.Errorf("a minion's mine has at most %d entries", MaxMineEntries)
	}
	for _, name := range names {
		if name == "" || len(name) > MaxLabel || !utf8.ValidString(name) ||
			strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("%.80q cannot name an entry of the mine: use 1 to %d bytes of printable text", name,
				MaxLabel)
		}
	}
	return nil
}

// Size is what the entry counts against MaxMine.
func (e *MineEntry) Size() int { return len(e.Data) + len(e.Allow) }

// Check says why the entry cannot be sent.
func (e *MineEntry) Check() error {
	if len(e.Data) > MaxMineEntry {
		return fmt.Errorf("a value of %d bytes is over the mine's limit of %d", len(e.Data), MaxMineEntry)
	}
	if len(e.Allow) > MaxMineAllow {
		return fmt.Errorf("allow_tgt is over the limit of %d bytes", MaxMineAllow)
	}
	return errors.Join(CheckMineNames(e.Name), checkLabels(e.AllowType))
}

// Check says why the request cannot be sent.
func (w *MineWrite) Check() error {
	size, names := 0, make([]string, len(w.Put))
	for i := range w.Put {
		if err := w.Put[i].Check(); err != nil {
			return err
		}
		size, names[i] = size+w.Put[i].Size(), w.Put[i].Name
	}
	if size > MaxMine {
		return fmt.Errorf("a minion's mine has at most %d bytes", MaxMine)
	}
	return errors.Join(CheckMineNames(names...), CheckMineNames(w.Delete...), CheckMineNames(w.Keep...))
}

// Check says why the request cannot be sent.
func (g *MineGet) Check() error {
	if len(g.Target) > MaxMineTarget {
		return fmt.Errorf("the target is over the mine's limit of %d bytes", MaxMineTarget)
	}
	return errors.Join(CheckMineNames(g.Names...), checkLabels(g.TargetType, g.After))
}

func (w *MineWrite) validate() error { return w.Check() }

func (g *MineGet) validate() error { return g.Check() }

func (p *MinePage) validate() error { return checkLabels(p.Next) }
