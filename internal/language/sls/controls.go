package sls

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/value"
)

// Limits on retry.
const (
	MaxAttempts = 10_000
	MaxPause    = 24 * time.Hour
)

// Controls are the arguments that every state takes, besides requisites.
type Controls struct {
	// The state is skipped if any of OnlyIf is false, if all of Unless are true, or if all of Creates exist.
	OnlyIf, Unless []Condition
	Creates        []string
	// CheckCommands decide the result after the function has run.
	CheckCommands []string
	// CommandOptions are the state's arguments that apply to the commands of its conditions.
	CommandOptions *value.Map
	// Retry is nil for one attempt.
	Retry *Retry
	// FailHard is nil if the state leaves the choice to the run's setting.
	FailHard *bool
	// Handles is set by onfail_stop: False. If this state succeeds, the failures that triggered it do not fail the run.
	Handles                          bool
	Test, ReloadGrains, ReloadPillar bool
	// Env, unless empty, replaces the environment of the state's file.
	Env string
	// FireEvent, unless empty, is the last part of the tag of an event that is sent with the state's result.
	FireEvent string
}

// Retry repeats a state until its result is Until.
type Retry struct {
	Attempts        int
	Until           bool
	Interval, Splay time.Duration
}

// commonArguments lists the arguments that every state takes, as suggestions for a misspelt one.
func commonArguments() []string {
	return append(requisiteNames[:Prerequired:Prerequired], "listen", "use", "require_in", "watch_in", "prereq_in",
		"onfail_in", "onchanges_in", "listen_in", "use_in", "names", "order", "onlyif", "unless", "creates",
		"check_cmd", "retry", "failhard",
		"onfail_stop", "reload_modules", "reload_grains", "reload_pillar", "saltenv", "fire_event")
}

// control reads arg if it is one that every state takes, and reports whether it was.
func (r *reader) control(arg *argument) bool {
	switch arg.name {
	case "onlyif":
		r.OnlyIf = r.conditions(arg)
	case "unless":
		r.Unless = r.conditions(arg)
	case "creates":
		r.Creates = r.texts(arg)
	case "check_cmd":
		r.CheckCommands = r.texts(arg)
	case "retry":
		r.Retry = r.retry(arg)
	case "failhard":
		r.FailHard = new(r.flag(arg))
	case "onfail_stop":
		r.Handles = !isNone(arg.value) && !r.flag(arg)
	case "test":
		r.Test = r.flag(arg)
	case "reload_grains":
		r.ReloadGrains = r.flag(arg)
	case "reload_pillar":
		r.ReloadPillar = r.flag(arg)
	case "saltenv", "__env__":
		if !isNone(arg.value) && (r.Env == "" || arg.name == "saltenv") {
			r.Env = value.Str(arg.value)
		}
	case "reload_modules", "force_reload_modules", "aggregate", "cmd_opts_exclude":
		// These need no action here. Brine has no modules to reload, aggregation is only an
		// optimisation, and the last one is read by takeCommandOptions.
	case "parallel":
		if r.flag(arg) {
			r.warn(arg, "parallel has no effect: Brine runs states one after another")
		}
	case "runas":
		// These modules run no commands, so in Salt too the argument affects only onlyif and unless.
		if !slices.Contains([]string{"file", "host", "test"}, r.Module) {
			r.unsupported(arg, "use the function's own argument for the user, or cmd.run")
		}
	case "umask":
		if r.Module != "test" {
			r.unsupported(arg, "set a mode, or use cmd.run")
		}
	case "fire_event":
		r.FireEvent = r.eventName(arg)
	case "runas_password", "provider", "beacon":
		r.unsupported(arg, "remove it")
	default:
		return false
	}
	return true
}

func (r *reader) unsupported(arg *argument, instead string) {
	if !isNone(arg.value) && arg.value != value.Bool(false) {
		r.refuse(arg, "Brine's %s does not support the argument %s: %s", r.spec.Name, arg.name, instead)
	}
}

func (r *reader) eventName(arg *argument) string {
	switch given := arg.value.(type) {
	case value.Text:
		return string(given)
	case value.Bool, value.None:
		if value.Truthy(given) {
			return r.Name
		}
	default:
		r.refuse(arg, "fire_event must be true, or text for the end of the event's tag")
	}
	return ""
}

func (r *reader) flag(arg *argument) bool {
	switch strings.ToLower(value.Str(arg.value)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0", "none", "":
	default:
		r.refuse(arg, "%s must be true or false", arg.name)
	}
	return false
}

func (r *reader) texts(arg *argument) (texts []string) {
	for _, item := range value.Items(arg.value) {
		text, isText := item.(value.Text)
		if !isText {
			r.refuse(arg, "%s must be text or a list of texts, and has %s: put quotes around it", arg.name,
				item.TypeName())
		}
		texts = append(texts, string(text))
	}
	return texts
}

func (r *reader) retry(arg *argument) *Retry {
	retry := &Retry{Attempts: 2, Until: true, Interval: 30 * time.Second}
	settings, isMap := arg.value.(*value.Map)
	switch {
	case arg.value == value.Bool(false):
		return nil
	case !isMap && arg.value != value.Bool(true):
		r.warn(arg, "retry must be true, or a map that is indented past its name; "+
			"this state has 2 attempts, 30 seconds apart")
	}
	for key, item := range settings.All() {
		setting := &argument{name: "retry's " + value.Str(key), value: item, place: arg.place}
		switch value.Str(key) {
		case "attempts":
			retry.Attempts = int(r.number(setting, MaxAttempts))
		case "until":
			retry.Until = r.flag(setting)
		case "interval":
			retry.Interval = time.Duration(r.number(setting, MaxPause.Seconds()) * float64(time.Second))
		case "splay":
			retry.Splay = time.Duration(r.number(setting, MaxPause.Seconds()) * float64(time.Second))
		default:
			r.warn(arg, "retry has no setting %.80q, which is ignored; it has attempts, until, interval and splay",
				value.Str(key))
		}
	}
	return retry
}

func (r *reader) number(arg *argument, limit float64) float64 {
	if number, err := strconv.ParseFloat(value.Str(arg.value), 64); err == nil && number >= 0 && number <= limit {
		return number
	}
	r.refuse(arg, "%s must be a number from 0 to %.0f", arg.name, limit)
	return 0
}
