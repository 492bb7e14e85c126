package schedule

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/suggest"
	"brine/internal/value"
	"brine/jobs"
)

// Params returns the options of an entry, as functions and states take them.
func Params() []function.Param {
	return []function.Param{
		{Name: "function", Help: "The function to run."},
		{Name: "job_args", Type: function.Any, Help: "A list of its positional arguments."},
		{Name: "job_kwargs", Type: function.Any, Help: "A map of its keyword arguments."},
		{Name: "args", Type: function.Any, Help: "The same as job_args."},
		{Name: "kwargs", Type: function.Any, Help: "The same as job_kwargs."},
		{Name: "seconds", Type: function.Any, Help: "Seconds between runs. The four units add up."},
		{Name: "minutes", Type: function.Any, Help: "Minutes between runs."},
		{Name: "hours", Type: function.Any, Help: "Hours between runs."},
		{Name: "days", Type: function.Any, Help: "Days between runs."},
		{Name: "cron", Help: "The five fields of a crontab line."},
		{Name: "when", Type: function.Any, Help: "A time, such as 'Monday 5:00pm', or a list of them."},
		{Name: "once", Help: "The date and time of a single run."},
		{Name: "once_fmt", Help: "The strptime format of once."},
		{Name: "timezone", Help: "The zone of the entry's times, such as Europe/Paris. The default is the host's."},
		{Name: "splay", Type: function.Any, Help: "Delay each run by up to this many seconds, or by {start: N, end: N}."},
		{Name: "maxrunning", Type: function.Int, Help: "How many runs may go on at once. The default is 1."},
		{Name: "run_on_start", Type: function.Bool, Help: "Also run when the minion starts, and when the entry is new."},
		{Name: "enabled", Type: function.Bool, Help: "False keeps the entry from running."},
		{Name: "range", Type: function.Map, Help: "Run only between start and end, or with invert, only outside."},
		{Name: "skip_during_range", Type: function.Map, Help: "Do not run between start and end."},
		{Name: "after", Help: "Run only after this time."},
		{Name: "until", Help: "Run only before this time."},
		{Name: "return_job", Type: function.Bool, Help: "False keeps the results from the master."},
		{Name: "metadata", Type: function.Map, Help: "Data for the event of each result."},
		{Name: "jid_include", Type: function.Bool, Help: "False lifts maxrunning."},
	}
}

// Unsupported returns the options that Salt honours and Brine refuses.
func Unsupported() []string {
	return []string{"returner", "return_config", "return_kwargs", "run_after_skip_range", "skip_function", "skip_explicit", "run_explicit", "dry_run"}
}

// Given returns the options that a call has.
func Given(args function.Args) *value.Map {
	given := value.NewMap()
	for _, param := range Params() {
		if args.Has(param.Name) {
			given.Set(param.Name, args.Value(param.Name))
		}
	}
	return given
}

// normalise gives an entry's options one spelling, and the defaults that Salt lists.
func normalise(name string, written value.Value) (*value.Map, error) {
	given, isMap := written.(*value.Map)
	if !isMap {
		if slices.Contains(Unsupported(), name) {
			return nil, fmt.Errorf("%s is not supported: remove it", name)
		}
		return nil, fmt.Errorf("an entry must be a map of options, such as {function: test.ping, hours: 1}, and not %s", written.TypeName())
	}
	known := []string{"name"}
	for _, param := range Params() {
		known = append(known, param.Name)
	}
	options := value.NewMap()
	for key, item := range given.All() {
		option := value.Str(key)
		switch unsupported := slices.Contains(Unsupported(), option); {
		case item == value.None{}, isBookkeeping(option), unsupported && !value.Truthy(item):
			continue
		case option == "fun" || option == "func":
			if _, named := given.Get("function"); !named {
				options.Set("function", item)
			}
			continue
		case unsupported:
			return nil, fmt.Errorf("%s is not supported: remove it", option)
		case !slices.Contains(known, option):
			if nearest, found := suggest.Nearest(option, known); found {
				return nil, fmt.Errorf("there is no option %.40q; did you mean %s?", option, nearest)
			}
			return nil, fmt.Errorf("there is no option %.40q; `sys.doc schedule.add` lists those that there are", option)
		}
		option = strings.TrimPrefix(option, "job_")
		if _, twice := options.Get(option); twice {
			return nil, fmt.Errorf("%s and job_%s are the same option: give one", option, option)
		}
		options.Set(option, value.Clone(item))
	}
	defaults := value.NewMap().Set("maxrunning", value.Int(1)).Set("name", value.Text(name)).Set("enabled", value.Bool(true)).Set("jid_include", value.Bool(true))
	return withDefaults(options, defaults), nil
}

// isBookkeeping finds what Salt itself writes into an entry, as in _schedule.conf, or reads only in a call.
func isBookkeeping(option string) bool {
	return option == "saved" || option == "run" || option == "persist" || strings.HasPrefix(option, "_")
}

func withDefaults(options, defaults *value.Map) *value.Map {
	all := options.Clone()
	for key, item := range defaults.All() {
		if _, found := all.Lookup(key); !found {
			all.Put(key, item)
		}
	}
	return all
}

// masked returns a copy without the values that job listings hide, at any depth.
func masked(given value.Value) value.Value {
	redact := func(word string) string { return jobs.Call{Words: []string{word}}.Redacted()[0] }
	switch given := given.(type) {
	case value.Text:
		return value.Text(redact(string(given)))
	case *value.List:
		shown := value.NewList()
		for _, item := range given.Items {
			shown.Items = append(shown.Items, masked(item))
		}
		return shown
	case *value.Map:
		shown := value.NewMap()
		for key, item := range given.All() {
			if word := value.Str(key) + "="; redact(word) != word {
				item = value.Text(jobs.Hidden)
			}
			shown.Put(key, masked(item))
		}
		return shown
	default:
		return given
	}
}
