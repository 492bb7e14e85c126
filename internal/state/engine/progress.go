package engine

import (
	"fmt"
	"io"
	"sync"
	"time"

	"brine/internal/language/sls"
	"brine/internal/output"
)

// slowState is how long a state runs before watchers are told that it has started.
const slowState = time.Second

// Progress tells watchers how a run goes, in lines between the output of its commands.
// The lines name states and hold none of their content. A nil Progress tells nobody.
type Progress struct {
	mu  sync.Mutex
	out io.Writer
	// midLine is set while a command's last line is open.
	midLine bool
	// running is the state that is yet to be announced.
	running         *sls.Chunk
	finished, total int
}

// NewProgress returns a Progress that writes to out. Commands' output must go through it too.
func NewProgress(out io.Writer) *Progress { return &Progress{out: out} }

// Write passes a command's output on, under the line that says whose it is.
func (p *Progress) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(data) > 0 {
		p.announce()
		p.midLine = data[len(data)-1] != '\n'
	}
	return p.out.Write(data)
}

func (p *Progress) expect(more int) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.total += more
	}
}

func (p *Progress) begin(chunk *sls.Chunk) (end func()) {
	if p == nil {
		return func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = chunk
	timer := time.AfterFunc(slowState, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.running == chunk {
			p.announce()
		}
	})
	return func() { timer.Stop() }
}

func (p *Progress) announce() {
	if p.running != nil {
		p.line(p.running, "running")
	}
}

func (p *Progress) ended(chunk *sls.Chunk, result *outcome) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.line(chunk, result.word())
		p.finished++
	}
}

func (p *Progress) line(chunk *sls.Chunk, word string) {
	if p.midLine {
		_, _ = io.WriteString(p.out, "\n")
	}
	p.running, p.midLine = nil, false
	fmt.Fprintf(p.out, "[%d/%d] %s %.200s: %s\n", p.finished+1, max(p.total, p.finished+1), chunk.FullFunction(), output.EscapeLine(chunk.ID), word)
}
