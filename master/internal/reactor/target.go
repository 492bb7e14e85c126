package reactor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"brine/internal/api"
	"brine/internal/language/yamlvalue"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
)

func (r *reader) allowsPatterns(node *yamlvalue.Node) (bool, error) {
	if isNone(node) {
		return false, nil
	}
	allowed, isBool := node.Value.(value.Bool)
	if !isBool {
		return false, r.fault(node, "allow_patterns must be true or false, in the file itself")
	}
	return bool(allowed), nil
}

// jobOptions takes from given all that says where and how a job runs.
func (r *reader) jobOptions(job *api.Submission, at *yamlvalue.Node, given *fields, patterns bool) (err error) {
	if node := cmp.Or(given.take("tgt_type"), given.take("expr_form")); !isNone(node) {
		if job.TargetType, err = r.literal(node, "tgt_type"); err != nil {
			return err
		}
	}
	if node := given.take("delimiter"); !isNone(node) {
		if job.Delimiter, err = r.literal(node, "delimiter"); err != nil {
			return err
		}
	}
	tgt := given.take("tgt")
	if isNone(tgt) {
		return r.fault(at, "a local reaction needs a tgt")
	}
	if err := r.target(job, tgt, patterns); err != nil {
		return err
	}
	if node := given.take("batch"); !isNone(node) {
		job.Rollout = &api.Rollout{Size: jobs.Amount(r.holes.Text(node.Text))}
		if job.Rollout.Size == "" {
			return r.fault(node, "batch must be a number of minions, or a share such as 25%%")
		}
		if node := given.take("batch_wait"); !isNone(node) {
			if job.Rollout.Wait, err = r.seconds(node); err != nil {
				return err
			}
		}
	}
	if node := given.take("timeout"); !isNone(node) {
		job.Timeout = new(api.Seconds)
		if *job.Timeout, err = r.seconds(node); err != nil {
			return err
		}
	}
	if node := given.take("deliver_within"); !isNone(node) {
		job.DeliverWithin, err = r.seconds(node)
	}
	return err
}

func (r *reader) seconds(node *yamlvalue.Node) (api.Seconds, error) {
	text := r.holes.Text(node.Text)
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.") != "" {
		return 0, r.fault(node, "a number of seconds is needed here")
	}
	return api.Seconds(number), nil
}

func (r *reader) target(job *api.Submission, node *yamlvalue.Node, patterns bool) error {
	kind := cmp.Or(target.Kind(job.TargetType), target.Glob)
	tgt, err := r.holes.Value(node)
	if err != nil {
		return r.fault(node, "%v", err)
	}
	list, isList := tgt.(*value.List)
	switch {
	// A target that was meant for one minion must not become a list because the event's value is one.
	case isList && (kind == target.List || job.TargetType == "" && node.Items != nil):
		ids := make([]string, len(list.Items))
		for i, item := range list.Items {
			ids[i] = value.Str(item)
		}
		kind, job.TargetType, job.Target = target.List, string(target.List), strings.Join(ids, ",")
	case !value.IsScalar(tgt) || tgt == value.None{}:
		return r.fault(node, "tgt is %s, but must be text, or a list with tgt_type: list", tgt.TypeName())
	case r.holes.Whole(node) != nil:
		job.Target = value.Str(tgt)
	default:
		job.Target = r.holes.Text(node.Text)
	}
	if patterns {
		return nil
	}
	return r.checkIDs(node, kind)
}

// checkIDs refuses the values in a node that could widen a target of that kind, or a wheel function's match.
func (r *reader) checkIDs(node *yamlvalue.Node, kind target.Kind) error {
	if node == nil {
		return nil
	}
	children := node.Items
	for _, entry := range node.Entries {
		children = append(children, entry.Key, entry.Item)
	}
	for _, child := range children {
		// Each item of a list names one minion.
		if err := r.checkIDs(child, target.Glob); err != nil {
			return err
		}
	}
	whole := r.holes.Whole(node)
	for own, hole := range r.holes.Parts(node.Text) {
		switch {
		case hole == nil:
		case hole == whole && namesOnly(hole.Value, kind):
		case hole != whole && own == "" && hole.Text == r.holes.Text(node.Text) &&
			namesOnly(value.Text(hole.Text), kind):
		case hole != whole && isPlainName(hole.Text, kind):
		default:
			return r.fault(node,
				"a value here must be a plain name such as a minion's id, and %.80q could take in more: "+
					"if events may choose a pattern, add allow_patterns: true to the reaction", hole.Text)
		}
	}
	return nil
}

// namesOnly is isPlainName for a value that is all of a target or an argument.
func namesOnly(v value.Value, kind target.Kind) bool {
	switch v := v.(type) {
	case *value.List:
		return !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !namesOnly(item, target.Glob) })
	case *value.Map:
		for _, item := range v.All() {
			if !namesOnly(item, target.Glob) {
				return false
			}
		}
		return true
	default:
		names := []string{value.Str(v)}
		if kind == target.List {
			names = strings.Split(names[0], ",")
		}
		return !slices.ContainsFunc(names, func(name string) bool { return !isPlainName(name, kind) })
	}
}

func isPlainName(text string, kind target.Kind) bool {
	if _, err := jobs.ParseMinionID(text); err != nil {
		return false
	}
	// An id may have characters that mean more in the other kinds, as in E@.+
	return kind == "" || kind == target.Glob || kind == target.List ||
		!strings.ContainsAny(text, "@+:") && !slices.Contains([]string{"and", "or", "not"}, text)
}
