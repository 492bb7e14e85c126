package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

func iniParams(sections string) params {
	return append(params{
		typed("sections", function.Map, sections),
		textOr("separator", "=", "What stands between an option and its value."),
	}, showParams()...)
}

func optionsPresentFunction() oldstate.Function {
	return define("ini.options_present", "Set options in an INI file.", runOptionsPresent,
		iniParams("Each section's options and values. An option beside the sections stands before the first."),
		params{off("strict", "Remove the other options of these sections, and those before the first."), makedirsParam()})
}

func optionsAbsentFunction() oldstate.Function {
	return define("ini.options_absent", "Remove options from an INI file.", runOptionsAbsent,
		iniParams("A list of options for each section. A name without a list is an option before the first section."))
}

func runOptionsPresent(ctx context.Context, t *task) (oldstate.Result, error) {
	wanted := t.Map("sections")
	return t.editINI(ctx, func(ini *iniFile) (err error) {
		for name, item := range wanted.All() {
			options, isSection := item.(*value.Map)
			if !isSection {
				err = errors.Join(err, ini.set("", value.AsText(name), value.AsText(item)))
			}
			for key, setting := range options.All() {
				err = errors.Join(err, ini.set(value.AsText(name), value.AsText(key), value.AsText(setting)))
			}
		}
		if t.Bool("strict") && wanted.Len() > 0 {
			ini.remove(func(section, key string) bool {
				options, _ := named(wanted, section).(*value.Map)
				if section == "" {
					options = wanted
				}
				return options != nil && named(options, key) == nil
			})
		}
		return err
	})
}

func runOptionsAbsent(ctx context.Context, t *task) (oldstate.Result, error) {
	if found, err := exists(t.path); err != nil || !found {
		return oldstate.Unchanged(fmt.Sprintf("File %s is missing", t.path)), err
	}
	unwanted := map[[2]string]bool{}
	for name, item := range t.Map("sections").All() {
		if keys, isList := item.(*value.List); isList {
			for _, key := range keys.Items {
				unwanted[[2]string{value.AsText(name), value.AsText(key)}] = true
			}
		} else if value.Truthy(item) {
			return oldstate.Result{}, fmt.Errorf("the section %.80q must have a list of options", value.AsText(name))
		} else {
			unwanted[[2]string{"", value.AsText(name)}] = true
		}
	}
	return t.editINI(ctx, func(ini *iniFile) error {
		ini.remove(func(section, key string) bool { return unwanted[[2]string{section, key}] })
		return nil
	})
}

// named finds an item by how its key prints, since YAML reads a key such as 80 as a number.
func named(items *value.Map, name string) value.Value {
	for key, item := range items.All() {
		if value.AsText(key) == name {
			return item
		}
	}
	return nil
}

func (t *task) editINI(ctx context.Context, alter func(*iniFile) error) (oldstate.Result, error) {
	separator := t.Text("separator")
	if separator == "" || strings.ContainsAny(separator, "\r\n") {
		return oldstate.Result{}, errors.New("separator must be a sign such as =, or a space")
	}
	var ini *iniFile
	result, err := t.edit(ctx, edit{creates: true, apply: func(text string) (string, error) {
		ini = parseINI(text, separator)
		err := alter(ini)
		return ini.String(), err
	}})
	if result.Changes.Len() > 0 && ini.changes.Len() > 0 && !t.hidesContent() {
		result.Changes = ini.changes
	}
	return result, err
}
