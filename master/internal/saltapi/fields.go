package saltapi

import (
	"math"
	"strconv"
	"strings"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
)

const (
	maxCommands = 1000
	// keywordMarker makes a map among the positional arguments stand for keywords.
	keywordMarker = "__kwarg__"
)

// fields is one command of a request, which Salt calls a chunk of lowstate. A field that is
// read is no longer among the rest. Faults quote no value, since it may be a secret.
type fields struct {
	all   *value.Map
	taken map[string]bool
	// fromForm says that every value came as text, whatever it stands for.
	fromForm bool
	// err is the first fault.
	err error
}

// readFields returns at least one command.
func (c *call) readFields() ([]*fields, error) {
	decoded, err := c.decodeBody()
	if err != nil {
		return nil, err
	}
	items := []value.Value{decoded}
	if list, isList := decoded.(*value.List); isList {
		items = list.Items
	}
	if len(items) == 0 || len(items) > maxCommands {
		return nil, api.Errorf(api.CodeInvalid, "a request has from 1 to %d commands", maxCommands)
	}
	all, fromForm := make([]*fields, len(items)), c.format() == formFormat
	for i, item := range items {
		given, isMap := item.(*value.Map)
		if !isMap {
			return nil, api.Errorf(api.CodeInvalid, "the body must be a map of fields, or a list of such maps")
		}
		all[i] = &fields{all: given, taken: map[string]bool{}, fromForm: fromForm}
	}
	return all, nil
}

func (f *fields) fault(format string, args ...any) {
	if f.err == nil {
		f.err = api.Errorf(api.CodeInvalid, format, args...)
	}
}

// take returns nil for a field that is missing or null.
func (f *fields) take(name string) value.Value {
	item, found := f.all.Get(name)
	if f.taken[name] = true; !found || item == (value.None{}) {
		return nil
	}
	return item
}

// rest returns the fields that nothing has taken.
func (f *fields) rest() *value.Map {
	rest := value.NewMap()
	for name, item := range f.all.All() {
		if !f.taken[value.Str(name)] && item != (value.None{}) {
			rest.Put(name, item)
		}
	}
	return rest
}

func (f *fields) text(name string) string { return f.asText(name, f.take(name)) }

// asText refuses a fraction, whose spelling is already lost: the target 1.10 is not 1.1.
func (f *fields) asText(name string, item value.Value) string {
	switch item := item.(type) {
	case nil:
	case value.Text:
		return string(item)
	case value.Bytes:
		return string(item)
	case value.Int:
		return value.Str(item)
	default:
		f.fault("%s must be one text, in quotes if it looks like another type", name)
	}
	return ""
}

// either reads a field that has two names.
func (f *fields) either(name, alias string) string {
	first, second := f.text(name), f.text(alias)
	if first == "" {
		return second
	}
	if second != "" && second != first {
		f.fault("%s and %s differ: give only %s", name, alias, name)
	}
	return first
}

func (f *fields) flag(name string) bool {
	item := f.take(name)
	if item == nil {
		return false
	}
	set, err := strconv.ParseBool(value.Str(item))
	if err != nil {
		f.fault("%s must be true or false", name)
	}
	return set
}

func (f *fields) seconds(name string) *api.Seconds {
	item := f.take(name)
	if item == nil {
		return nil
	}
	number, err := strconv.ParseFloat(value.Str(item), 64)
	if err != nil || math.IsNaN(number) {
		f.fault("%s must be a number of seconds", name)
	}
	return new(api.Seconds(number))
}

// call reads the function and its arguments.
func (f *fields) call() jobs.Call {
	call := jobs.Call{Function: f.text("fun")}
	if call.Function == "" {
		f.fault("fun is missing: name a function, such as test.ping")
	}
	f.addArguments(&call, f.take("arg"))
	keywords := f.take("kwarg")
	if text, isText := keywords.(value.Text); isText && f.fromForm {
		if parsed, err := value.ParseJSON([]byte(text)); err == nil {
			keywords = parsed
		}
	}
	if given, isMap := keywords.(*value.Map); isMap {
		f.addKeywords(&call, given)
	} else if keywords != nil {
		f.fault("kwarg must be a map, which in a form is written as JSON")
	}
	return call
}

func (f *fields) addArguments(call *jobs.Call, given value.Value) {
	list, isList := given.(*value.List)
	if given == nil {
		return
	} else if !isList {
		list = value.NewList(given)
	}
	if len(list.Items) > jobs.MaxWords {
		f.fault("a job takes at most %d arguments", jobs.MaxWords)
		return
	}
	form := jobs.Quoted
	if f.fromForm {
		form = jobs.Typed
	}
	for _, item := range list.Items {
		keywords, _ := item.(*value.Map)
		marker, _ := keywords.Get(keywordMarker)
		switch item.(type) {
		case value.Text, value.Bytes:
			call.Add(form, f.asText("arg", item))
		default:
			if marker == value.Bool(true) {
				f.addKeywords(call, keywords)
			} else if f.fitsJSON(item) {
				call.AddValue(item)
			}
		}
	}
}

func (f *fields) addKeywords(call *jobs.Call, keywords *value.Map) {
	for key, item := range keywords.All() {
		name, _ := key.(value.Text)
		if name != keywordMarker && f.fitsJSON(item) {
			if err := call.AddKeyword(string(name), item); err != nil {
				f.fault("%v", err)
			}
		}
	}
}

func (f *fields) fitsJSON(item value.Value) bool {
	fits := value.FitsJSON(item)
	if !fits {
		f.fault("an argument has something that JSON cannot hold, such as bytes or a key that is not text: " +
			"put it in quotes")
	}
	return fits
}

// selection reads the target.
func (f *fields) selection() api.Selection {
	selection := api.Selection{TargetType: f.either("tgt_type", "expr_form"), Delimiter: f.text("delimiter")}
	given := f.take("tgt")
	list, isList := given.(*value.List)
	if !isList {
		if selection.Target = f.asText("tgt", given); selection.Target == "" {
			f.fault("tgt is missing: name the minions, or give * for all")
		}
		return selection
	}
	items := make([]string, len(list.Items))
	for i, item := range list.Items {
		items[i] = f.asText("each item of tgt", item)
	}
	switch selection.TargetType {
	case "compound":
		selection.Target = strings.Join(items, " ")
	case "list", "":
		for _, item := range items {
			if _, err := jobs.ParseMinionID(item); err != nil {
				f.fault("a list in tgt takes exact ids: %v", err)
			}
		}
		selection.Target, selection.TargetType = strings.Join(items, ","), "list"
	default:
		f.fault("tgt is a list, so tgt_type must be list or compound")
	}
	return selection
}
