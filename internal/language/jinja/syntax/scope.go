package syntax

import "brine/internal/value"

// Body is statements that have variables of their own. What it assigns is gone when it ends.
type Body struct {
	Statements []Node
	// Slots has the parameters first.
	Slots []Slot
}

// Ref is a slot of the body that is Hops levels further out.
type Ref struct{ Hops, Slot int }

// Start says what a slot holds when its body starts.
type Start uint8

// The ways to start.
const (
	// Empty is for a parameter, and for a name that is assigned before any use.
	Empty Start = iota
	// FromContext is for a name that the body may read before it assigns it.
	FromContext
	// FromOuter is for a name that an outer body has too. Assignment changes only the copy.
	FromOuter
)

// Slot is a variable of a body.
type Slot struct {
	// Name is a value.Text.
	Name  value.Value
	Start Start
	Outer Ref
	// Assigned marks a slot that an included template sees.
	Assigned bool
}

// scope finds the variables of one body. It first notes all that the body's own
// statements mention, because an inner body sees even the names assigned after it.
type scope struct {
	body   *Body
	outer  *scope
	places map[string]int
	reads  []*Name
	inner  []func()
	// branches counts the if statements around the current one.
	branches int
}

func newScope(body *Body, outer *scope, params ...string) *scope {
	s := &scope{body: body, outer: outer, places: map[string]int{}}
	for _, param := range params {
		s.param(param)
	}
	return s
}

func (s *scope) find(name string) (Ref, bool) {
	for hops := 0; s != nil; hops, s = hops+1, s.outer {
		if slot, found := s.places[name]; found {
			return Ref{hops, slot}, true
		}
	}
	return Ref{}, false
}

func (s *scope) add(name string, slot Slot) {
	slot.Name = value.Text(name)
	s.places[name] = len(s.body.Slots)
	s.body.Slots = append(s.body.Slots, slot)
}

func (s *scope) param(name string) int {
	if _, found := s.places[name]; !found {
		s.add(name, Slot{Assigned: true})
	}
	return s.places[name]
}

func (s *scope) params(target Node) {
	if name, ok := target.(*Name); ok {
		name.Ref = Ref{0, s.param(name.Name)}
	}
	Children(target, s.params)
}

func (s *scope) write(target Node) {
	switch target := target.(type) {
	case *Tuple:
		Children(target, s.write)
	case *Member:
		s.note(target)
	case *Name:
		switch ref, found := s.find(target.Name); {
		case found && ref.Hops > 0:
			s.add(target.Name, Slot{Start: FromOuter, Outer: ref})
		case !found && s.branches > 0:
			s.add(target.Name, Slot{Start: FromContext})
		case !found:
			s.add(target.Name, Slot{Start: Empty})
		}
		target.Ref = Ref{0, s.places[target.Name]}
		s.body.Slots[target.Ref.Slot].Assigned = true
	}
}

// later queues an inner body. prepare declares its parameters and what is evaluated before its statements.
func (s *scope) later(body *Body, prepare func(inner *scope)) {
	s.inner = append(s.inner, func() {
		inner := newScope(body, s)
		prepare(inner)
		inner.finish()
	})
}

func (s *scope) finish() {
	s.noteAll(s.body.Statements)
	for _, name := range s.reads {
		name.Ref, _ = s.find(name.Name)
	}
	for _, resolve := range s.inner {
		resolve()
	}
}

func (s *scope) noteAll(nodes []Node) {
	for _, node := range nodes {
		s.note(node)
	}
}

func (s *scope) note(node Node) {
	switch node := node.(type) {
	case *Name:
		if _, found := s.find(node.Name); !found {
			s.add(node.Name, Slot{Start: FromContext})
		}
		s.reads = append(s.reads, node)
	case *If:
		s.branches++
		Children(node, s.note)
		s.branches--
	case *Set:
		s.note(node.Value)
		s.write(node.Target)
	case *Import:
		s.note(node.Template)
		for _, target := range node.Targets {
			s.write(target)
		}
	case *For:
		s.noteFor(node)
	case *Macro:
		s.noteMacro(node)
	case *Capture:
		s.write(node.Target)
		s.later(&node.Body, func(inner *scope) {
			for _, filter := range node.Filters {
				inner.note(filter)
			}
		})
	case *With:
		s.noteAll(node.Values)
		s.later(&node.Body, func(inner *scope) { inner.params(&Tuple{Items: node.Targets}) })
	case *Autoescape:
		s.note(node.Enabled)
		s.later(&node.Body, func(*scope) {})
	case *Block:
		newScope(&node.Body, nil, "self", "super").finish()
	default:
		Children(node, s.note)
	}
}

func (s *scope) noteFor(loop *For) {
	s.note(loop.Items)
	s.later(&loop.Body, func(inner *scope) {
		if inner.params(loop.Target); loop.NeedsLoop {
			loop.LoopSlot = inner.param("loop")
		}
	})
	if loop.Test != nil {
		s.later(&loop.Filter, func(inner *scope) {
			inner.params(loop.Target)
			inner.note(loop.Test)
		})
	}
	if loop.Else.Statements != nil {
		s.later(&loop.Else, func(*scope) {})
	}
}

func (s *scope) noteMacro(macro *Macro) {
	if macro.Target != nil {
		s.write(macro.Target)
	}
	s.later(&macro.Body, func(inner *scope) {
		for _, param := range macro.Params {
			inner.param(param)
		}
		for i, takes := range [...]bool{macro.TakesCaller, macro.TakesKwargs, macro.TakesVarargs} {
			if takes {
				inner.param([...]string{"caller", "kwargs", "varargs"}[i])
			}
		}
		inner.noteAll(macro.Defaults)
	})
}
