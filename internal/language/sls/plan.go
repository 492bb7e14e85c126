package sls

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
)

// maxCycleShown limits the cycles that are reported, and the states that each message names.
const maxCycleShown = 20

// Step is one execution of a state in a run.
type Step struct {
	*State
	// Preview runs the state in test mode only, to tell the states that have it as a prereq whether it would change.
	Preview bool
}

// Plan checks the given chunks and all that they depend on, and returns the steps that run
// them, each after those that it needs. If a finding is fatal, the steps must not be run.
func Plan(chunks []*Chunk, specs []*function.Spec) ([]Step, []Finding) {
	p := &planner{checker: newChecker(specs), states: map[*Chunk]*State{}, marks: map[Step]mark{},
		cyclic: map[*Chunk]bool{}}
	for _, chunk := range chunks {
		p.visit(Step{State: p.state(chunk)})
	}
	return p.steps, p.findings
}

// mark is the position of a step in the planner's path, counted from 1, or the constant planned once it is done.
type mark int

const planned mark = -1

type planner struct {
	*checker
	states map[*Chunk]*State
	marks  map[Step]mark
	// path has the links that led to the current step.
	path  []Link
	steps []Step
	// cycles counts those that were reported, and cyclic has their states.
	cycles int
	cyclic map[*Chunk]bool
}

func (p *planner) state(chunk *Chunk) *State {
	if p.states[chunk] == nil {
		p.states[chunk] = p.check(chunk)
	}
	return p.states[chunk]
}

func (p *planner) visit(step Step) {
	if at := p.marks[step]; at != 0 {
		if at != planned {
			p.reportCycle(step.Chunk, p.path[at-1:])
		}
		return
	}
	p.marks[step] = mark(len(p.path) + 1)
	for _, link := range step.Needs() {
		p.path = append(p.path, link)
		p.visit(Step{p.state(link.Target), link.Requisite == Prereq})
		p.path = p.path[:len(p.path)-1]
	}
	p.marks[step] = planned
	p.steps = append(p.steps, step)
}

// Needs returns the links whose results decide whether the step runs. A preview runs before
// the states that have this one as a prereq, so it leaves those out.
func (s Step) Needs() []Link {
	if !s.Preview {
		return s.Links
	}
	waiting := map[*Chunk]bool{}
	for _, link := range s.Links {
		if link.Requisite == Prerequired {
			waiting[link.Target] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Links), func(link Link) bool {
		return waiting[link.Target] && link.Requisite != Prereq
	})
}

func (p *planner) reportCycle(start *Chunk, cycle []Link) {
	// States that all require each other form a huge number of cycles, so report only some.
	if p.cycles == maxCycleShown || p.cyclic[start] {
		return
	}
	p.cycles++
	for _, link := range cycle {
		p.cyclic[link.Target] = true
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%q", start)
	for _, link := range cycle[:min(len(cycle), maxCycleShown)] {
		fmt.Fprintf(&text, " needs %q (%s", link.Target, link.Requisite)
		if link.place.Path != "" {
			fmt.Fprintf(&text, ", %s", link.place)
		}
		text.WriteString("), which")
	}
	chain := strings.TrimSuffix(text.String(), ", which")
	if more := len(cycle) - maxCycleShown; more > 0 {
		chain += fmt.Sprintf(", and so on through %d more", more)
	}
	p.report(fault(Cycle, *cycle[0].place, "requisites form a cycle, so remove one: %s", chain))
}
