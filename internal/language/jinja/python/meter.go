package python

import (
	"context"
	"strings"

	"brine/internal/value"
)

// The limits of one render.
const (
	// MaxSteps limits the work. A step is about one operator, or one item of a loop.
	MaxSteps = 20_000_000
	// MaxMemory limits the bytes of all that is built, whether or not it is kept.
	MaxMemory = 256 << 20
	// MaxText limits one text, and the output.
	MaxText = 32 << 20
	// MaxRange is the bound of Jinja's sandbox on range().
	MaxRange = 100_000
	// MaxCalls limits macros, blocks, imports and renders inside each other.
	MaxCalls = 250

	maxNesting = 500
)

// What things cost.
const (
	bytesPerScan  = 32
	bytesPerWalk  = 4
	itemBytes     = 24
	entryBytes    = 96
	objectBytes   = 128
	stepsPerCheck = 4096
	// plenty exceeds every limit, yet is small enough to be added to a count without overflow.
	plenty = 1 << 30
)

// Meter counts the work and the memory of a render, for one goroutine. The zero value is ready for Try.
type Meter struct {
	ctx              context.Context
	steps, nextCheck int
	memory           int
	nesting, calls   int
}

type meterKey struct{}

// MeterOf returns the meter of the render that ctx comes from, or else a new one.
func MeterOf(ctx context.Context) *Meter {
	if m, ok := ctx.Value(meterKey{}).(*Meter); ok {
		return m
	}
	return &Meter{}
}

// WithMeter returns a context in which MeterOf always finds the same meter.
func WithMeter(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, MeterOf(ctx))
}

// Try runs work until it ends, fails, passes a limit or ctx is done.
func (m *Meter) Try(ctx context.Context, work func()) (err error) {
	outer, nesting, calls := m.ctx, m.nesting, m.calls
	defer func() {
		m.nesting, m.calls = nesting, calls
		if outer != nil {
			m.ctx = outer
		}
		if recovered := recover(); recovered != nil {
			err = errorOf(recovered)
		}
	}()
	if ctx != m.ctx {
		m.ctx = context.WithValue(ctx, meterKey{}, m)
	}
	m.check()
	work()
	return nil
}

// Context is what the host is called with. MeterOf finds m in it.
func (m *Meter) Context() context.Context { return m.ctx }

// Step charges for work.
func (m *Meter) Step(count int) {
	if m.steps += count; m.steps >= m.nextCheck {
		m.check()
	}
}

func (m *Meter) check() {
	if m.steps > MaxSteps {
		m.steps = MaxSteps + 1
		exceed("the template takes more than %d million steps; look for a loop or a macro that runs away",
			MaxSteps/1_000_000)
	}
	if m.ctx.Err() != nil {
		Throw(m.ctx.Err())
	}
	m.nextCheck = min(m.steps+stepsPerCheck, MaxSteps+1)
}

// Scan charges for copying, comparing or hashing bytes.
func (m *Meter) Scan(bytes int) { m.Step(1 + bytes/bytesPerScan) }

// Walk charges for looking at bytes one by one.
func (m *Meter) Walk(bytes int) { m.Step(1 + bytes/bytesPerWalk) }

// Search charges for finding part in text. A long part that nearly matches is compared again and again.
func (m *Meter) Search(text, part string) {
	m.Scan(len(text))
	m.Step(Product(len(text)/16, len(part)/1024))
}

// Allocate charges for memory.
func (m *Meter) Allocate(bytes int) {
	if m.memory += bytes; m.memory > MaxMemory {
		m.memory = MaxMemory + 1
		exceed("the template builds more than %d MiB of values; append to a list instead of adding to a copy",
			MaxMemory>>20)
	}
}

// Charge charges for amounts that may be of any size.
func (m *Meter) Charge(steps, bytes int) {
	m.Step(min(max(steps, 0), plenty))
	m.Allocate(min(max(bytes, 0), plenty))
}

// AllocateObject charges for a small thing that a template can keep, and its items.
func (m *Meter) AllocateObject(items int) {
	m.Step(2 + items/4)
	m.Allocate(objectBytes + items*itemBytes)
}

// GrowText charges for adding to a text.
func (m *Meter) GrowText(size, more int) {
	if more > MaxText-size {
		exceed("a text or the output would be longer than %d MiB", MaxText>>20)
	}
	m.Allocate(more)
}

// GrowList charges for adding to a list.
func (m *Meter) GrowList(size, more int) {
	if more > value.MaxItems-size {
		exceed("a list would have more than %d items", value.MaxItems)
	}
	m.Step(1 + more/4)
	m.Allocate(more * itemBytes)
}

// Descend starts on a value inside another. Ascend ends it.
func (m *Meter) Descend() {
	if m.nesting++; m.nesting > maxNesting {
		exceed("a value is nested more than %d deep, or holds itself", maxNesting)
	}
}

// Ascend ends a Descend.
func (m *Meter) Ascend() { m.nesting-- }

// Enter starts a macro, a block or a template. Leave ends it.
func (m *Meter) Enter() {
	m.Step(8)
	if m.calls++; m.calls > MaxCalls {
		exceed("macros, includes and imports are nested more than %d deep; look for one that calls itself", MaxCalls)
	}
}

// Leave ends an Enter.
func (m *Meter) Leave() { m.calls-- }

// Product multiplies two counts. Instead of overflowing, it returns a number that exceeds every limit.
func Product(a, b int) int {
	if a <= 0 || b <= 0 {
		return 0
	}
	if a > plenty/b {
		return plenty
	}
	return a * b
}

// Repeat returns text count times over.
func (m *Meter) Repeat(text string, count int) string {
	size := Product(len(text), count)
	if size == 0 {
		return ""
	}
	m.GrowText(0, size)
	return strings.Repeat(text, count)
}

// Concat joins two texts.
func (m *Meter) Concat(a, b string) string {
	m.GrowText(0, len(a)+len(b))
	return a + b
}

// Built charges for a text after it was built. That is safe only if it is at most a few times as long as its input.
func (m *Meter) Built(text string) string {
	m.GrowText(0, len(text))
	return text
}

// Builder builds a text within the limits.
type Builder struct {
	meter *Meter
	text  strings.Builder
}

// Builder returns an empty Builder.
func (m *Meter) Builder() Builder { return Builder{meter: m} }

// Add appends texts.
func (b *Builder) Add(texts ...string) {
	for _, text := range texts {
		b.meter.Step(1)
		b.meter.GrowText(b.text.Len(), len(text))
		b.text.Grow(len(text))
		b.text.WriteString(text)
	}
}

// Write is Add for an io.Writer.
func (b *Builder) Write(data []byte) (int, error) {
	b.Add(string(data))
	return len(data), nil
}

func (b *Builder) String() string { return b.text.String() }
