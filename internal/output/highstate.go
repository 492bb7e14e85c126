package output

import (
	"fmt"
	"strconv"
	"strings"

	"brine/internal/value"
)

// Detail says which states Highstate shows in full, named as in --state-output.
// The others get a line each. With _id at its end, a state goes by its id and not its name.
type Detail string

// DetailNames lists the kinds of Detail.
func DetailNames() []string {
	return []string{"full", "terse", "mixed", "changes", "full_id", "terse_id", "mixed_id", "changes_id"}
}

func (d Detail) byID() bool { return strings.HasSuffix(string(d), "_id") }

func (d Detail) isBrief(state *stateResult) bool {
	switch strings.TrimSuffix(string(d), "_id") {
	case "terse":
		return true
	case "mixed":
		return !state.failed()
	case "changes":
		return state.clean()
	default:
		return false
	}
}

const (
	lightRed = "\x1b[0;1;31m"
	rule     = "----------"
	// fieldIndent is the column at which the value of a state's field starts.
	fieldIndent = 14
)

func (p printer) highstate(v value.Value) {
	answers, isMap := v.(*value.Map)
	if !isMap {
		p.nested(v, 0, "")
	}
	for _, e := range sortedEntries(answers) {
		if states, isRun := parseRun(e.Item); isRun {
			p.stateRun(p.key(e.Key), states)
		} else if messages, isErrors := parseErrors(e.Item); isErrors {
			p.stateErrors(p.key(e.Key), messages)
		} else {
			p.nestedLine(0, cyan, "", p.key(e.Key), ":")
			p.nested(e.Item, 4, "")
		}
	}
}

func (p printer) line(colour, text string) { p.nestedLine(0, colour, "", text, "") }

// field prints text after a label, with its further lines under its first.
func (p printer) field(colour, label, text string) {
	if text == "" {
		p.line(colour, label)
	}
	for line := range p.lines(text) {
		p.nestedLine(0, colour, label, line, "")
		label = strings.Repeat(" ", len(label))
	}
}

func (p printer) stateErrors(minion string, messages []string) {
	p.line(lightRed, minion+":")
	p.line(lightRed, "    Data failed to compile:")
	for _, message := range messages {
		p.line(lightRed, rule)
		p.field(lightRed, "    ", message)
	}
}

func (s *stateResult) verdict() (word, colour string) {
	switch {
	case s.failed():
		return "Failed", red
	case s.pending():
		return "Differs", yellow
	case s.changed():
		return "Changed", cyan
	default:
		return "Clean", green
	}
}

func (p printer) stateRun(minion string, states []*stateResult) {
	totals, colour := tallyStates(states), green
	if totals.failed > 0 {
		colour = red
	} else if totals.pending > 0 {
		colour = yellow
	}
	p.line(colour, minion+":")
	for _, state := range states {
		if p.Detail.byID() {
			state.name = state.id
		}
		switch {
		case p.HideClean && state.clean() && len(state.warnings) == 0:
		case p.Detail.isBrief(state):
			p.briefState(state)
		default:
			p.fullState(state)
		}
		label := "    Warnings: "
		for _, warning := range state.warnings {
			p.field(lightRed, label, value.AsText(warning))
			label = strings.Repeat(" ", fieldIndent)
		}
	}
	p.stateSummary(minion, totals)
}

func (p printer) briefState(state *stateResult) {
	word, colour := state.verdict()
	text := fmt.Sprintf("  Name: %s - Function: %s - Result: %s", state.name, state.function, word)
	if started := state.text("start_time"); started != "" {
		text += fmt.Sprintf(" - Started: %s - Duration: %s ms", started, state.text("duration"))
	}
	p.line(colour, p.key(value.Text(oneLine(text))))
}

func (p printer) fullState(state *stateResult) {
	_, colour := state.verdict()
	p.line(colour, rule)
	p.field(colour, "          ID: ", state.id)
	p.field(colour, "    Function: ", state.function)
	if state.name != state.id {
		p.field(colour, "        Name: ", state.name)
	}
	p.field(colour, "      Result: ", value.Str(state.outcome))
	p.field(colour, "     Comment: ", strings.TrimSpace(state.text("comment")))
	if started := state.text("start_time"); started != "" {
		p.field(colour, "     Started: ", started)
		p.field(colour, "    Duration: ", state.text("duration")+" ms")
	}
	p.line(colour, "     Changes:   ")
	if state.changed() {
		p.nested(state.changes, fieldIndent, "")
	}
}

type stateTotals struct {
	succeeded, failed, pending, changed, warned int
	milliseconds                                float64
}

func tallyStates(states []*stateResult) (totals stateTotals) {
	for _, state := range states {
		switch {
		case state.failed():
			totals.failed++
		case state.pending():
			totals.pending++
		default:
			totals.succeeded++
		}
		if state.changed() {
			totals.changed++
		}
		if len(state.warnings) > 0 {
			totals.warned++
		}
		totals.milliseconds += state.number("duration")
	}
	return totals
}

// stateSummary has Salt's words and widths, which scripts look for. So "unchanged"
// counts the states that a test run would change.
func (p printer) stateSummary(minion string, totals stateTotals) {
	width := len("Succeeded: ")
	if most := max(totals.succeeded, totals.failed, totals.pending, totals.warned); most > 0 {
		width += len(strconv.Itoa(most))
	}
	count := func(label string, n int) string { return fmt.Sprintf("%s%*d", label, width-len(label), n) }
	var remarks []string
	if totals.pending > 0 {
		remarks = append(remarks, fmt.Sprint("unchanged=", totals.pending))
	}
	if totals.changed > 0 {
		remarks = append(remarks, fmt.Sprint("changed=", totals.changed))
	}
	succeeded, failedColour := count("Succeeded: ", totals.succeeded+totals.pending), cyan
	if remarks != nil {
		succeeded += " (" + strings.Join(remarks, ", ") + ")"
	}
	if totals.failed > 0 {
		failedColour = red
	}
	took, unit := totals.milliseconds, "ms"
	if took > 999 {
		took, unit = took/1000, "s"
	}

	p.write("\n")
	p.line(cyan, "Summary for "+minion)
	p.line(cyan, strings.Repeat("-", width))
	p.line(green, succeeded)
	p.line(failedColour, count("Failed: ", totals.failed))
	if totals.warned > 0 {
		p.line(lightRed, count("Warnings: ", totals.warned))
	}
	p.line(cyan, strings.Repeat("-", width))
	p.line(cyan, fmt.Sprintf("Total states run: %*d", width-7, totals.succeeded+totals.failed+totals.pending))
	p.line(cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, took, unit))
}
