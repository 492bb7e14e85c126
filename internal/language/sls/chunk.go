package sls

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/language/render"
	"brine/internal/value"
)

// Chunk is one state: one function for one name.
type Chunk struct {
	Module, Function, ID, Name string
	// File is the SLS that declares it, and Place the line of its function.
	File  render.File
	Place render.Place
	// Low is the chunk as state.show_lowstate shows it.
	Low *value.Map
	// Links lead to the states that it depends on, in the order in which they run.
	Links []Link
	// Listens has what its listen and listen_in declare.
	Listens []Listen

	block     *block
	arguments arguments
	// nameNumber counts from 1 through `names`, and is 0 without them.
	nameNumber int
	order      value.Value
	// rank is the chunk's position in the sorted run.
	rank      int
	excluded  bool
	requisite *value.Map
	// findings are reported only by Check, since they do not prevent showing the chunk.
	findings []Finding
}

// FullFunction returns MODULE.FUNCTION.
func (c *Chunk) FullFunction() string { return c.Module + "." + c.Function }

// String names the chunk as a requisite would.
func (c *Chunk) String() string { return selector{c.Module, c.ID}.String() }

// Declared returns the chunks as their files declare them, which is what
// state.show_low_sls shows: without the effects of extend, exclude and requisites.
func (t *Tree) Declared() []*Chunk {
	chunks := sorted(t.chunks())
	for _, chunk := range chunks {
		chunk.Low = chunk.low()
	}
	return chunks
}

// Compile returns the chunks of a run, in order. It adds to Findings.
func (t *Tree) Compile() []*Chunk {
	// After an error, a state that seems to be missing is most likely in the part that could not be read.
	complete := len(t.Findings) == 0
	t.applyExtensions(complete)
	declared := t.chunks()
	t.markExcluded(declared)
	chunks := sorted(declared)
	link(t, declared, chunks, complete)
	chunks = slices.DeleteFunc(chunks, func(c *Chunk) bool { return c.excluded })
	for _, chunk := range chunks {
		t.checkForeign(chunk)
		chunk.Low = chunk.low()
	}
	return chunks
}

// chunks returns the chunks in the order of the declarations.
func (t *Tree) chunks() (chunks []*Chunk) {
	for _, d := range t.declarations {
		for _, b := range d.blocks {
			if b.function == "" {
				t.failWithoutFunction(b)
				continue
			}
			names := []namedItem{{}}
			listed := b.arguments.find("names")
			if listed != nil && len(listed.names) > 0 {
				names = listed.names
			}
			if len(chunks)+len(names) > MaxStates {
				t.fail(Malformed, b.place, "a run has at most %d states", MaxStates)
				return nil
			}
			for at, named := range names {
				chunk := newChunk(d, b)
				if listed != nil && len(listed.names) > 0 {
					chunk.Name, chunk.nameNumber = named.name, at+1
					chunk.override(named.overrides)
				}
				chunks = append(chunks, chunk)
			}
		}
	}
	return chunks
}

func (t *Tree) failWithoutFunction(b *block) {
	if _, _, isRequisite := requisiteNamed(b.module); isRequisite {
		t.fail(Malformed, b.place, "%s is an argument: indent it under its state, after a dash", b.module)
	} else {
		t.fail(Malformed, b.place, "%.80s has no function: write %.80[1]s.FUNCTION", b.module)
	}
}

func newChunk(d *declaration, b *block) *Chunk {
	c := &Chunk{Module: b.module, Function: b.function, ID: d.id, Name: d.id, File: d.file, Place: b.place, block: b}
	c.arguments = make(arguments, 0, len(b.arguments))
	for _, arg := range b.arguments {
		if arg.name != "names" {
			c.arguments = append(c.arguments, arg)
		}
	}
	c.takeName(c.arguments)
	return c
}

func (c *Chunk) takeName(list arguments) {
	given := list.find("name")
	if given == nil || isNone(given.value) {
		return
	}
	if name, isText := given.value.(value.Text); isText {
		c.Name = string(name)
		return
	}
	c.findings = append(c.findings, warning(BadArgument, given.place,
		"name is %s and not text, so the id is the name: put quotes around it, or use names for a list",
		given.value.TypeName()))
}

func (c *Chunk) override(overrides arguments) {
	c.takeName(overrides)
	for _, arg := range overrides {
		if old := c.arguments.find(arg.name); old != nil {
			*old = arg
		} else {
			c.arguments = append(c.arguments, arg)
		}
	}
}

// The numbers that Salt uses to compute `order`. Users see the results in low data.
const (
	orderGap  = 100
	lastOrder = 1_000_000
	// nameSteps divides the gap between two whole orders, so that the states of `names` keep their sequence.
	nameSteps = 10_000.0
)

// sorted gives each chunk its order and rank, and returns them in a new list.
func sorted(declared []*Chunk) []*Chunk {
	// unordered is the order given to a state whose `order` is missing or not valid.
	unordered := value.Int(1)
	for _, c := range declared {
		c.order = value.None{}
		if given := c.arguments.find("order"); given != nil {
			c.order = given.value
		}
		if number, isInt := c.order.(value.Int); isInt && number >= unordered {
			unordered = number + orderGap
		}
	}
	for _, c := range declared {
		c.settleOrder(unordered)
	}
	chunks := slices.Clone(declared)
	slices.SortStableFunc(chunks, func(a, b *Chunk) int {
		if order := cmp.Compare(asFloat(a.order), asFloat(b.order)); order != 0 {
			return order
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	for rank, c := range chunks {
		c.rank = rank
	}
	return chunks
}

func (c *Chunk) settleOrder(unordered value.Int) {
	switch c.order.(type) {
	case value.Int, value.Float:
	case value.None:
		c.order = unordered
	default:
		switch c.order {
		case value.Text("first"):
			c.order = value.Int(0)
		case value.Text("last"):
			c.order = unordered + lastOrder
		default:
			c.order = unordered
			c.findings = append(c.findings, warning(BadArgument, c.arguments.find("order").place,
				"order must be a number without quotes, first or last; this state runs after the numbered ones"))
		}
	}
	if c.nameNumber > 0 {
		c.order = value.Float(asFloat(c.order) + float64(c.nameNumber)/nameSteps)
	}
	if whole, isInt := c.order.(value.Int); isInt && whole < 0 {
		c.order = unordered + lastOrder + whole
	} else if asFloat(c.order) < 0 {
		c.order = value.Float(float64(unordered+lastOrder) + asFloat(c.order))
	}
}

func asFloat(number value.Value) float64 {
	if whole, isInt := number.(value.Int); isInt {
		return float64(whole)
	}
	fraction, _ := number.(value.Float)
	return float64(fraction)
}
