package syntax

import "slices"

func (p *parser) macro(tag token) Node {
	macro := &Macro{At: tag.at(), Target: p.assignable()}
	p.signature(macro)
	p.macroBody(tag, macro, "endmacro")
	return macro
}

func (p *parser) callBlock(tag token) Node {
	caller := &Macro{At: tag.at()}
	if p.token.is("(") {
		p.signature(caller)
	}
	call, ok := p.expression().(*Call)
	if !ok {
		fail(tag.line, "call must be followed by a macro and its arguments in brackets")
	}
	p.macroBody(tag, caller, "endcall")
	return &CallBlock{tag.at(), call, caller}
}

func (p *parser) signature(macro *Macro) {
	p.expect("(")
	p.separated(")", func() {
		param := p.assignable()
		switch {
		case len(macro.Params) == maxParams:
			fail(param.Line(), "a macro has more than %d parameters", maxParams)
		case slices.Contains(macro.Params, param.Name):
			fail(param.Line(), "the parameter %s is named twice", param.Name)
		case p.accept("="):
			macro.Defaults = append(macro.Defaults, p.expression())
		case macro.Defaults != nil:
			fail(param.Line(), "the parameter %s needs a default, since one before it has one", param.Name)
		}
		macro.Params = append(macro.Params, param.Name)
	})
}

func (p *parser) macroBody(tag token, macro *Macro, ender string) {
	before := p.mentions
	macro.Body, _ = p.body(tag, false, ender)
	macro.TakesCaller = p.mentions.caller > before.caller && !slices.Contains(macro.Params, "caller")
	macro.TakesKwargs = p.mentions.kwargs > before.kwargs && !slices.Contains(macro.Params, "kwargs")
	macro.TakesVarargs = p.mentions.varargs > before.varargs && !slices.Contains(macro.Params, "varargs")
}
