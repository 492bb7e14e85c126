package top

import (
	"slices"

	"brine/internal/language/yamlvalue"
	"brine/internal/target"
)

// checkForeign limits what untrusted text (from a grain, the mine or an event) can do in a top file. It may name
// one environment or one SLS, or be a literal part of a target. Anything else is an error.
func (p parser) checkForeign() error {
	if p.Foreign == nil {
		return nil
	}
	for _, entry := range p.Root.Entries {
		check := p.checkTargets
		if entry.Key.Text == "include" {
			check = p.checkItems
		}
		if err := p.checkKey(entry.Key); err != nil {
			return err
		}
		if err := check(entry.Item); err != nil {
			return err
		}
	}
	return nil
}

func (p parser) refuse(node *yamlvalue.Node, err error) error {
	if err == nil {
		return nil
	}
	return p.fail(node, "%w", err)
}

// checkKey checks a top-level key, which is an environment or a keyword such as include.
func (p parser) checkKey(key *yamlvalue.Node) error {
	if !slices.Contains([]string{"include", "match", "order", "subfilter", "ignore_missing"}, key.Text) {
		return nil
	}
	return p.refuse(key, p.Foreign.CheckSpelt(key.Text, "the key "+key.Text))
}

func (p parser) checkTargets(targets *yamlvalue.Node) error {
	for _, entry := range targets.Entries {
		compound := !slices.ContainsFunc(items(entry.Item), func(item *yamlvalue.Node) bool {
			return slices.ContainsFunc(item.Entries, func(option yamlvalue.Entry) bool {
				return option.Key.Text == "match" && target.Kind(option.Item.Text) != target.Compound
			})
		})
		if err := p.refuse(entry.Key, p.Foreign.CheckTarget(entry.Key.Text, compound)); err != nil {
			return err
		}
		if err := p.checkItems(entry.Item); err != nil {
			return err
		}
	}
	return nil
}

func (p parser) checkItems(list *yamlvalue.Node) error {
	for _, item := range items(list) {
		if err := p.refuse(item, p.Foreign.CheckSLS(item.Text)); err != nil {
			return err
		}
		for _, option := range item.Entries {
			if err := p.checkOption(option); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p parser) checkOption(option yamlvalue.Entry) error {
	if err := p.checkKey(option.Key); err != nil {
		return err
	}
	switch option.Key.Text {
	case "subfilter":
		return p.checkTargets(option.Item)
	case "match":
		return p.refuse(option.Item, p.Foreign.CheckSpelt(option.Item.Text, "the kind of a target"))
	default:
		return p.refuse(option.Item, p.Foreign.CheckSLS(option.Item.Text))
	}
}
