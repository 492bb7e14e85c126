package syntax

// Children calls visit for each node directly inside node, in the order of evaluation.
func Children(node Node, visit func(Node)) {
	each := func(nodes ...Node) {
		for _, node := range nodes {
			if node != nil {
				visit(node)
			}
		}
	}
	switch node := node.(type) {
	case *List:
		each(node.Items...)
	case *Tuple:
		each(node.Items...)
	case *Dict:
		each(node.Items...)
	case *Concat:
		each(node.Items...)
	case *Member:
		each(node.Owner, node.Key)
	case *Slice:
		each(node.Owner)
		each(node.Bounds[:]...)
	case *Unary:
		each(node.Operand)
	case *Binary:
		each(node.Left, node.Right)
	case *Compare:
		each(node.Operands...)
	case *Conditional:
		each(node.Test, node.Then, node.Else)
	case *Call:
		each(node.Callee)
		each(node.nodes()...)
	case *Filter:
		each(node.Subject)
		each(node.nodes()...)
	default:
		statementChildren(node, each)
	}
}

func statementChildren(node Node, each func(...Node)) {
	switch node := node.(type) {
	case *Print:
		each(node.Value)
	case *Do:
		each(node.Value)
	case *If:
		for _, branch := range node.Branches {
			each(branch.Test)
			each(branch.Statements...)
		}
	case *For:
		each(node.Items, node.Target, node.Test)
		each(node.Body.Statements...)
		each(node.Else.Statements...)
	case *Set:
		each(node.Value, node.Target)
	case *Capture:
		each(node.Body.Statements...)
		for _, filter := range node.Filters {
			each(filter)
		}
		each(node.Target)
	case *Macro:
		each(node.Defaults...)
		each(node.Body.Statements...)
	case *CallBlock:
		each(node.Call, node.Caller)
	case *With:
		each(node.Values...)
		each(node.Targets...)
		each(node.Body.Statements...)
	case *Autoescape:
		each(node.Enabled)
		each(node.Body.Statements...)
	case *Include:
		each(node.Template)
	case *Import:
		if each(node.Template); node.Filter != nil {
			each(node.Filter)
		}
		each(node.Targets...)
	case *Extends:
		each(node.Template)
	case *Block:
		each(node.Body.Statements...)
	}
}

func (a *Arguments) nodes() []Node {
	nodes := append([]Node(nil), a.Positional...)
	for _, keyword := range a.Keywords {
		nodes = append(nodes, keyword.Value)
	}
	return append(nodes, a.MorePositional, a.MoreKeywords)
}

// checkHeight limits the stack of every later walk. The parser's own depth does not, since it reads a
// chain such as a+b+c in a loop.
func checkHeight(node Node, height int) {
	if height > maxHeight {
		fail(node.Line(), "an expression has more than %d operators in a row; split it with set", maxHeight)
	}
	Children(node, func(child Node) { checkHeight(child, height+1) })
}
