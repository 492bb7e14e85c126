package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/ini"
)

func optionsPresentState() module.State {
	return defineState(function.Spec{
		Name: "ini.options_present", Help: "Set options in an INI file.",
		Example: "{name: /etc/systemd/journald.conf, sections: {Journal: {SystemMaxUse: 1G}}}",
	}, planOptionsPresent)
}

func optionsAbsentState() module.State {
	return defineState(function.Spec{
		Name: "ini.options_absent", Help: "Remove options from an INI file.",
		Example: "{name: /etc/systemd/journald.conf, sections: {Journal: [SystemMaxUse]}}",
	}, planOptionsAbsent)
}

type iniArgs struct {
	Separator string `arg:"separator" default:"=" help:"What stands between an option and its value."`
	showArgs
}

func (a *iniArgs) Check() error {
	if a.Separator == "" || strings.ContainsAny(a.Separator, "\r\n") {
		return errors.New("separator must be a sign such as =, or a space")
	}
	return nil
}

type optionsPresentArgs struct {
	nameArgs
	Sections *value.Map `arg:"sections,secret" help:"Each section's options and values. An option beside the sections stands before the first."`
	iniArgs
	Strict bool `arg:"strict" help:"Remove the other options of these sections, and those before the first."`
	makedirsArgs
}

func planOptionsPresent(ctx context.Context, t *task, args *optionsPresentArgs) (state.Plan, error) {
	wanted := args.Sections
	return t.planINI(ctx, args.Separator, args.Makedirs, func(file *ini.File) (err error) {
		for name, item := range wanted.All() {
			options, isSection := item.(*value.Map)
			if !isSection {
				err = errors.Join(err, file.Set("", value.AsText(name), value.AsText(item)))
			}
			for key, setting := range options.All() {
				err = errors.Join(err, file.Set(value.AsText(name), value.AsText(key), value.AsText(setting)))
			}
		}
		if args.Strict && wanted.Len() > 0 {
			file.Remove(func(section, key string) bool {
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

type optionsAbsentArgs struct {
	nameArgs
	Sections *value.Map `arg:"sections" help:"A list of options for each section. A name without a list is an option before the first section."`
	iniArgs

	// unwanted has pairs of a section and a key.
	unwanted map[[2]string]bool
}

func (a *optionsAbsentArgs) Check() error {
	a.unwanted = map[[2]string]bool{}
	for name, item := range a.Sections.All() {
		if keys, isList := item.(*value.List); isList {
			for _, key := range keys.Items {
				a.unwanted[[2]string{value.AsText(name), value.AsText(key)}] = true
			}
		} else if value.Truthy(item) {
			return fmt.Errorf("the section %.80q must have a list of options", value.AsText(name))
		} else {
			a.unwanted[[2]string{"", value.AsText(name)}] = true
		}
	}
	return a.iniArgs.Check()
}

func planOptionsAbsent(ctx context.Context, t *task, args *optionsAbsentArgs) (state.Plan, error) {
	if found, err := exists(t.path); err != nil || !found {
		return state.NoChange("File " + t.path + " is missing"), err
	}
	return t.planINI(ctx, args.Separator, false, func(file *ini.File) error {
		file.Remove(func(section, key string) bool { return args.unwanted[[2]string{section, key}] })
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

func (t *task) planINI(
	ctx context.Context, separator string, makedirs bool, alter func(*ini.File) error,
) (state.Plan, error) {
	var file *ini.File
	return t.planEdit(ctx, edit{
		creates: true, makedirs: makedirs,
		alter: func(text string) (string, error) {
			file = ini.Parse(text, separator)
			err := alter(file)
			return file.String(), err
		},
		changes: func() *value.Map { return iniChanges(file.Changes) },
	})
}

// iniChanges has before and after for each option, within its section if it has one.
func iniChanges(changes []ini.Change) *value.Map {
	orNone := func(setting *string) value.Value {
		if setting == nil {
			return value.None{}
		}
		return value.TextOrBytes(*setting)
	}
	all := value.NewMap()
	for _, each := range changes {
		options := all
		if each.Section != "" {
			section := value.TextOrBytes(each.Section)
			noted, _ := all.Lookup(section)
			if options, _ = noted.(*value.Map); options == nil {
				options = value.NewMap()
				all.Put(section, options)
			}
		}
		both := value.NewMap().Set("before", orNone(each.Before)).Set("after", orNone(each.After))
		options.Put(value.TextOrBytes(each.Key), both)
	}
	return all
}
