package ctl

import (
	"encoding/json"
	"time"

	"brine/internal/output"
	"brine/internal/value"
)

// forPeople reports whether a command's own layout is wanted, and not data.
func (a *app) forPeople() bool { return !a.out.Chosen || a.out.Format == output.Table }

// valueOf returns a reply of the API as a value, with the fields that its JSON has.
func valueOf[Reply any](reply Reply) (value.Value, error) {
	encoded, err := json.Marshal(reply)
	if err != nil {
		return nil, err
	}
	return value.ParseJSON(encoded)
}

// printData prints a reply of the API in the chosen format.
func printData[Reply any](a *app, reply Reply) error {
	data, err := valueOf(reply)
	if err != nil {
		return err
	}
	if list, isList := data.(*value.List); isList {
		return writeRecords(a.out.Style, a.out.File, list)
	}
	return a.out.Write(a.out.File, data)
}

// printListing prints items as a table for people, or as data.
func printListing[Item any](a *app, items []Item, header []string, row func(Item) []string) error {
	if !a.forPeople() {
		return printData(a, items)
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return output.WriteColumns(a.out.File, header, rows)
}

func localTime(moment time.Time) string { return moment.Local().Format(time.DateTime) }

func shorten(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-3]) + "..."
	}
	return text
}
