package jinja

import (
	"fmt"
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// loop is the variable of that name.
type loop struct {
	meter *python.Meter
	node  *syntax.For
	outer *frame
	next  python.Next
	// ahead has the items that were read early, as for loop.last.
	ahead             []value.Value
	previous, current value.Value
	// index counts from 1, and depth from 0. length is 0 until it is known.
	index, depth, length int
	// watched is the arguments of the last loop.changed.
	watched value.Value
}

func (r *renderer) loop(outer *frame, node *syntax.For, items value.Value, depth int) flow {
	l := &loop{meter: r.Meter, node: node, outer: outer, next: r.Iterate(items), depth: depth}
	if node.Test != nil {
		l.next = r.passing(r.open(&node.Filter, outer), node, l.next)
	} else if _, isText := python.AsText(items); !isText {
		l.length, _ = r.Size(items)
	}
	f, anyCompleted := r.open(&node.Body, outer), false
	for r.mark(f, node); l.advance(); r.mark(f, node) {
		if l.index > 1 {
			r.reset(f)
		}
		if r.assign(f, node.Target, l.current, false); node.NeedsLoop {
			f.slots[node.LoopSlot] = l
		}
		ended := r.executeBody(f)
		if ended == broken {
			break
		}
		anyCompleted = anyCompleted || ended == completed
	}
	// As in Jinja, a turn that ends in break or continue does not count.
	if anyCompleted || node.Else.Statements == nil {
		return completed
	}
	return r.executeBody(r.open(&node.Else, outer))
}

// passing filters the items by the loop's if clause, lazily.
func (r *renderer) passing(f *frame, node *syntax.For, next python.Next) python.Next {
	return func() value.Value {
		// The test can reach its own loop through a namespace.
		r.enter("tested")
		item := next()
		for ; item != nil; item = next() {
			r.reset(f)
			if r.assign(f, node.Target, item, false); r.holds(f, node.Test) {
				break
			}
		}
		r.leave()
		return item
	}
}

func (l *loop) advance() bool {
	var item value.Value
	if len(l.ahead) > 0 {
		item, l.ahead = l.ahead[0], l.ahead[1:]
	} else if item = l.next(); item == nil {
		return false
	}
	l.previous, l.current = l.current, item
	l.index++
	return true
}

func (l *loop) takeEarly() bool {
	item := l.next()
	if item != nil {
		l.meter.GrowList(len(l.ahead), 1)
		l.ahead = append(l.ahead, item)
	}
	return item != nil
}

func (l *loop) peek() value.Value {
	if len(l.ahead) == 0 && !l.takeEarly() {
		return nil
	}
	return l.ahead[0]
}

func (l *loop) count() int {
	for l.length == 0 {
		if !l.takeEarly() {
			l.length = l.index + len(l.ahead)
		}
	}
	return l.length
}

func (*loop) TypeName() string { return "loop" }

func (l *loop) Repr(*python.Meter) string {
	return fmt.Sprintf("<LoopContext %d/%d>", l.index, l.count())
}

func (*loop) Names() []string {
	return strings.Fields("index index0 revindex revindex0 first last length depth depth0 previtem nextitem cycle " +
		"changed")
}

func (l *loop) Member(name string) (value.Value, bool) {
	switch name {
	case "index":
		return value.Int(l.index), true
	case "index0":
		return value.Int(l.index - 1), true
	case "revindex":
		return value.Int(l.count() - l.index + 1), true
	case "revindex0":
		return value.Int(l.count() - l.index), true
	case "first":
		return value.Bool(l.index == 1), true
	case "last":
		return value.Bool(l.peek() == nil), true
	case "length":
		return value.Int(l.count()), true
	case "depth":
		return value.Int(l.depth + 1), true
	case "depth0":
		return value.Int(l.depth), true
	case "previtem":
		return l.previous, l.previous != nil
	case "nextitem":
		return l.peek(), l.peek() != nil
	case "cycle":
		return function(name, "*", l.cycle), true
	case "changed":
		return function(name, "*", l.changed), true
	}
	return nil, false
}

func (l *loop) cycle(c *python.Call) value.Value {
	if len(c.Args) == 0 {
		python.Fail("loop.cycle needs the values to cycle through")
	}
	return c.Args[(l.index-1)%len(c.Args)]
}

func (l *loop) changed(c *python.Call) value.Value {
	before := l.watched
	l.watched = c.NewTuple(c.Args...)
	return value.Bool(before == nil || !c.Equal(before, l.watched))
}

// Call runs a recursive loop over other items.
func (l *loop) Call(c *python.Call) value.Value {
	if !l.node.Recursive {
		python.Fail("loop can be called only if its for ends with the word recursive")
	}
	if len(c.Args) != 1 || c.Keywords.Len() > 0 {
		python.Fail("loop takes one argument, the items to loop over")
	}
	r := c.Library.(*renderer)
	r.enter("called")
	output := r.capture(func() { r.loop(l.outer, l.node, c.Args[0], l.depth+1) })
	r.leave()
	return python.TextOrMarkup(output.Text, l.outer.escaping)
}
