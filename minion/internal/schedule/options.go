package schedule

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/redact"
	"brine/internal/secret"
	"brine/internal/suggest"
	"brine/internal/value"
	"brine/jobs"
)

// EntryArgs are the options of an entry, as functions and states take them. The option "function" is declared
// by each of those, since only some require it.
type EntryArgs struct {
	JobArgs         function.Optional[value.Value] `arg:"job_args,secret" help:"A list of its positional arguments."`
	JobKwargs       function.Optional[value.Value] `arg:"job_kwargs,secret" help:"A map of its keyword arguments."`
	Args            function.Optional[value.Value] `arg:"args,secret" help:"The same as job_args."`
	Kwargs          function.Optional[value.Value] `arg:"kwargs,secret" help:"The same as job_kwargs."`
	Seconds         function.Optional[value.Value] `arg:"seconds" help:"Seconds between runs. The four units add up."`
	Minutes         function.Optional[value.Value] `arg:"minutes" help:"Minutes between runs."`
	Hours           function.Optional[value.Value] `arg:"hours" help:"Hours between runs."`
	Days            function.Optional[value.Value] `arg:"days" help:"Days between runs."`
	Cron            function.Optional[string]      `arg:"cron" help:"The five fields of a crontab line."`
	When            function.Optional[value.Value] `arg:"when" help:"A time, such as 'Monday 5:00pm', or a list of them."`
	Once            function.Optional[string]      `arg:"once" help:"The date and time of a single run."`
	OnceFmt         function.Optional[string]      `arg:"once_fmt" help:"The strptime format of once."`
	Timezone        function.Optional[string]      `arg:"timezone" help:"The zone of the entry's times, such as Europe/Paris. The default is the host's."`
	Splay           function.Optional[value.Value] `arg:"splay" help:"Delay each run by up to this many seconds, or by {start: N, end: N}."`
	Maxrunning      function.Optional[int64]       `arg:"maxrunning" help:"How many runs may go on at once. The default is 1."`
	RunOnStart      function.Optional[bool]        `arg:"run_on_start" help:"Also run when the minion starts, and when the entry is new."`
	Enabled         function.Optional[bool]        `arg:"enabled" help:"False keeps the entry from running."`
	Range           function.Optional[*value.Map]  `arg:"range" help:"Run only between start and end, or with invert, only outside."`
	SkipDuringRange function.Optional[*value.Map]  `arg:"skip_during_range" help:"Do not run between start and end."`
	After           function.Optional[string]      `arg:"after" help:"Run only after this time."`
	Until           function.Optional[string]      `arg:"until" help:"Run only before this time."`
	ReturnJob       function.Optional[bool]        `arg:"return_job" help:"False keeps the results from the master."`
	Metadata        function.Optional[*value.Map]  `arg:"metadata" help:"Data for the event of each result."`
	JIDInclude      function.Optional[bool]        `arg:"jid_include" help:"False lifts maxrunning."`
}

// Unsupported returns the options that Salt honours and Brine refuses.
func Unsupported() []string {
	return []string{
		"returner", "return_config", "return_kwargs", "run_after_skip_range", "skip_function",
		"skip_explicit", "run_explicit", "dry_run",
	}
}

// Given returns the options that the caller gave, as the scheduler takes them.
func (a *EntryArgs) Given(run function.Optional[string]) *value.Map {
	given := value.NewMap()
	if run.Given {
		given.Set("function", value.TextOrBytes(run.Value))
	}
	for field, option := range reflect.ValueOf(a).Elem().Fields() {
		if !option.FieldByName("Given").Bool() {
			continue
		}
		switch name := optionName(field); item := option.FieldByName("Value").Interface().(type) {
		case string:
			given.Set(name, value.TextOrBytes(item))
		case int64:
			given.Set(name, value.Int(item))
		case bool:
			given.Set(name, value.Bool(item))
		case value.Value:
			given.Set(name, item)
		}
	}
	return given
}

func optionName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("arg"), ",")
	return name
}

// CheckEntry returns what is wrong with an entry's options on any host. It
// leaves out the time zone, since an earlier state may be about to install that.
func CheckEntry(name string, written *value.Map) error {
	options, err := normalise(name, written)
	if err == nil {
		options.Delete(value.Text("timezone"))
		_, err = parse(options)
	}
	return err
}

// normalise gives an entry's options one spelling, and the defaults that Salt lists.
func normalise(name string, written value.Value) (*value.Map, error) {
	given, isMap := written.(*value.Map)
	if !isMap {
		if slices.Contains(Unsupported(), name) {
			return nil, fmt.Errorf("%s is not supported: remove it", name)
		}
		return nil, fmt.Errorf("an entry must be a map of options, such as {function: test.ping, hours: 1}, "+
			"and not %s", written.TypeName())
	}
	known := []string{"name", "function"}
	for field := range reflect.TypeFor[EntryArgs]().Fields() {
		known = append(known, optionName(field))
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
			return nil, fmt.Errorf("there is no option %.40q; `sys.doc schedule.add` lists those that there are",
				option)
		}
		option = strings.TrimPrefix(option, "job_")
		if _, twice := options.Get(option); twice {
			return nil, fmt.Errorf("%s and job_%s are the same option: give one", option, option)
		}
		options.Set(option, value.Clone(item))
	}
	defaults := value.NewMap().Set("maxrunning", value.Int(1)).Set("name", value.Text(name)).
		Set("enabled", value.Bool(true)).Set("jid_include", value.Bool(true))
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
	hide := func(word string) string { return redact.Words(nil, jobs.Call{Words: []string{word}}, nil)[0] }
	switch given := given.(type) {
	case value.Text:
		return value.Text(hide(string(given)))
	case *value.List:
		shown := value.NewList()
		for _, item := range given.Items {
			shown.Items = append(shown.Items, masked(item))
		}
		return shown
	case *value.Map:
		shown := value.NewMap()
		for key, item := range given.All() {
			if word := value.Str(key) + "="; hide(word) != word {
				item = value.Text(secret.Hidden)
			}
			shown.Put(key, masked(item))
		}
		return shown
	default:
		return given
	}
}
