package output

import (
	"slices"

	"brine/internal/value"
)

// MaxTableColumns is the most keys that get a column each. With more, every
// answer is shown whole in one column.
const MaxTableColumns = 200

const (
	labelColumn = "minion"
	// wholeColumn holds the answers that are not split by key, such as errors.
	wholeColumn = "return"
	absentCell  = "-"
)

// table prints a map with a row for each key, and a list with one for each item.
func (p printer) table(v value.Value) {
	var labels []string
	var answers []value.Value
	switch v := v.(type) {
	case *value.Map:
		labels = []string{labelColumn}
		for _, e := range sortedEntries(v) {
			labels, answers = append(labels, value.AsText(e.Key)), append(answers, built(e.Item))
		}
	case *value.List:
		answers = v.Items
	default:
		answers = []value.Value{v}
	}
	if len(answers) == 0 {
		return
	}
	rows := tableRows(answers)
	for i, label := range labels {
		rows[i] = slices.Insert(rows[i], 0, label)
	}
	if p.Terminal {
		writeAligned(p.out, rows, EscapeLine)
	} else {
		writeAligned(p.out, rows, oneLine)
	}
}

// tableRows returns the header, and then a row for each answer.
func tableRows(answers []value.Value) [][]string {
	header := keyColumns(answers)
	byKey := len(header) > 0
	isWhole := func(answer value.Value) bool {
		_, isMap := answer.(*value.Map)
		return !byKey || !isMap
	}
	if slices.ContainsFunc(answers, isWhole) && !slices.Contains(header, wholeColumn) {
		header = append(header, wholeColumn)
	}
	positions := make(map[string]int, len(header))
	for position, name := range header {
		positions[name] = position
	}
	rows := [][]string{header}
	for _, answer := range answers {
		row := slices.Repeat([]string{absentCell}, len(header))
		if isWhole(answer) {
			row[positions[wholeColumn]] = value.AsText(answer)
		} else {
			for key, item := range answer.(*value.Map).All() {
				row[positions[value.AsText(key)]] = value.AsText(item)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// keyColumns lists the keys of the answers that are maps, as first seen. It
// returns none if columns would lose something: there are too many, or two keys
// of one answer print alike, as 1 and "1" do.
func keyColumns(answers []value.Value) []string {
	var names []string
	lastRow := map[string]int{}
	for row, answer := range answers {
		entries, _ := answer.(*value.Map)
		for key := range entries.All() {
			name := value.AsText(key)
			previous, known := lastRow[name]
			if !known {
				names = append(names, name)
			}
			if (known && previous == row) || len(names) > MaxTableColumns {
				return nil
			}
			lastRow[name] = row
		}
	}
	return names
}
