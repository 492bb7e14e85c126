package jinja

import (
	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// flow says how some statements ended.
type flow uint8

const (
	completed flow = iota
	continued
	broken
)

func (r *renderer) execute(f *frame, statements []syntax.Node) flow {
	for _, statement := range statements {
		r.mark(f, statement)
		r.Step(1)
		if ended := r.statement(f, statement); ended != completed {
			return ended
		}
	}
	return completed
}

func (r *renderer) executeBody(f *frame) flow { return r.execute(f, f.body.Statements) }

func (r *renderer) statement(f *frame, node syntax.Node) flow {
	muted := r.out == f.run.muted
	switch node := node.(type) {
	case *syntax.Text:
		if !muted {
			r.keepUnmasked(node.Text)
			r.out.write(r.Meter, node.Text, mark{place: r.at, literal: true})
		}
	case *syntax.Print:
		if !muted {
			r.captured = Output{}
			r.print(r.operand(f, node.Value), f.escaping, place{f.template, node.Line()})
		}
	case *syntax.If:
		for _, branch := range node.Branches {
			if branch.Test == nil || r.holds(f, branch.Test) {
				return r.execute(f, branch.Statements)
			}
		}
	case *syntax.For:
		return r.loop(f, node, r.operand(f, node.Items), 0)
	case *syntax.Jump:
		if node.Break {
			return broken
		}
		return continued
	case *syntax.Set:
		r.assign(f, node.Target, r.operand(f, node.Value), true)
	case *syntax.Do:
		r.evaluate(f, node.Value)
	case *syntax.Capture:
		return r.captureBlock(f, node)
	case *syntax.With:
		inner := r.open(&node.Body, f)
		for i, target := range node.Targets {
			r.assign(inner, target, r.operand(f, node.Values[i]), false)
		}
		return r.executeBody(inner)
	case *syntax.Autoescape:
		inner := r.open(&node.Body, f)
		inner.escaping = r.holds(f, node.Enabled)
		return r.executeBody(inner)
	case *syntax.Macro:
		r.assign(f, node.Target, r.newMacro(f, node), true)
	case *syntax.CallBlock:
		r.print(r.call(f, node.Call, r.newMacro(f, node.Caller)), false, place{f.template, node.Line()})
	case *syntax.Include:
		r.include(f, node)
	case *syntax.Import:
		r.importTemplate(f, node)
	case *syntax.Extends:
		r.extend(f, node)
	case *syntax.Block:
		if !muted {
			r.placeBlock(f, node)
		}
	}
	return completed
}

// print writes a value. If it is a macro's output, its lines are still attributed to the macro.
func (r *renderer) print(v value.Value, escaping bool, origin place) {
	text := r.cover(v, r.show(v, escaping))
	if captured := r.captured; captured.marks != nil {
		r.captured = Output{}
		r.Scan(len(captured.Text))
		if marks := captured.marksFor(text); marks != nil {
			r.out.write(r.Meter, text, marks...)
			return
		}
	}
	r.out.write(r.Meter, text, mark{place: origin})
}

func (r *renderer) captureBlock(f *frame, node *syntax.Capture) (ended flow) {
	inner := r.open(&node.Body, f)
	output := r.capture(func() { ended = r.executeBody(inner) })
	if ended != completed {
		return ended
	}
	v := python.TextOrMarkup(output.Text, f.escaping)
	for _, filter := range node.Filters {
		v = r.filter(inner, filter, v)
	}
	if r.mark(f, node); node.Target == nil {
		r.print(v, false, r.at)
		return completed
	}
	if text, ok := v.(value.Text); ok && f.escaping {
		v = python.Markup(text)
	}
	r.assign(f, node.Target, v, true)
	return completed
}
