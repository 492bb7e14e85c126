package target

// verdict is a truth value of Kleene's logic. In this order "and" is the
// least of its operands, "or" the greatest, and "not" changes the sign.
type verdict int8

const (
	no      verdict = -1
	unknown verdict = 0
	yes     verdict = 1
)

func verdictOf(matched bool) verdict {
	if matched {
		return yes
	}
	return no
}

// node is a term, or an operator with its operands.
type node interface {
	match(m Minion, budget *Budget) (verdict, error)
}

type (
	allOf    []node
	anyOf    []node
	negation struct{ operand node }
)

func (operands allOf) match(m Minion, budget *Budget) (verdict, error) {
	least := yes
	for _, operand := range operands {
		result, err := operand.match(m, budget)
		if err != nil || result == no {
			return no, err
		}
		least = min(least, result)
	}
	return least, nil
}

func (operands anyOf) match(m Minion, budget *Budget) (verdict, error) {
	greatest := no
	for _, operand := range operands {
		result, err := operand.match(m, budget)
		if err != nil || result == yes {
			return result, err
		}
		greatest = max(greatest, result)
	}
	return greatest, nil
}

func (n negation) match(m Minion, budget *Budget) (verdict, error) {
	result, err := n.operand.match(m, budget)
	return -result, err
}
