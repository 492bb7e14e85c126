package function

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/value"
)

// Declare returns spec with the parameters of the struct that A points to. It panics on a fault in the tags, which
// any test of the module then shows. Most callers want Define.
//
// A is a pointer since Go compiles a generic function once for all pointers, but again for every struct.
func Declare[A any](spec Spec) Spec { return declare(spec, reflect.TypeFor[A]().Elem()) }

func declare(spec Spec, structure reflect.Type) Spec {
	d := declaration{spec: &spec}
	d.addFields(structure, nil, false)
	fields := d.fields
	spec.decode = func(args Args) (any, error) {
		target := reflect.New(structure).Elem()
		decoded := target.Addr().Interface()
		for _, field := range fields {
			field.fill(target.FieldByIndex(field.index), args)
		}
		if checked, ok := decoded.(interface{ Check() error }); ok {
			return decoded, checked.Check()
		}
		return decoded, nil
	}
	return spec
}

// declaration reads the fields of a struct into a spec.
type declaration struct {
	spec   *Spec
	fields []field
}

func (d *declaration) addFields(structure reflect.Type, index []int, options bool) {
	for i := range structure.NumField() {
		member, at := structure.Field(i), append(slices.Clone(index), i)
		name, flagText, _ := strings.Cut(member.Tag.Get("arg"), ",")
		flags := strings.FieldsFunc(flagText, func(char rune) bool { return char == ',' })
		if options && !slices.Contains(flags, "option") {
			flags = append(flags, "option")
		}
		var err error
		switch {
		case member.Anonymous && name == "":
			d.addFields(member.Type, at, slices.Contains(flags, "option"))
		case name == "" && !member.IsExported() && member.Name != "_":
			// Check may keep what it has parsed in such a field.
		case name == "" || d.spec.Param(name) != nil || d.spec.Refusal(name) != nil:
			err = fmt.Errorf("the name %q is empty or taken", name)
		case member.Type == reflect.TypeFor[Unsupported]():
			err = d.addRefusal(name, member.Tag)
		default:
			err = d.addParam(name, flags, member, at)
		}
		if err != nil {
			panic(fmt.Sprintf("the declaration of %s, field %s: %v", d.spec.Name, member.Name, err))
		}
	}
}

func (d *declaration) addRefusal(name string, tag reflect.StructTag) (err error) {
	refusal := Refusal{Name: name, Instead: tag.Get("instead")}
	if word, found := tag.Lookup("harmless"); found {
		refusal.Harmless, err = freeForm(word)
	}
	d.spec.Unsupported = append(d.spec.Unsupported, refusal)
	return err
}

func (d *declaration) addParam(name string, flags []string, member reflect.StructField, index []int) error {
	param, place := Param{Name: name, Help: member.Tag.Get("help")}, named
	known := 0
	has := func(flag string) bool {
		found := slices.Contains(flags, flag)
		if found {
			known++
		}
		return found
	}
	param.Required, param.Pairs, param.OrFalse = has("required"), has("pairs"), has("orfalse")
	param.Secret, param.CallsOthers = has("secret"), has("calls")
	param.AnyCase, param.EvenEmpty = has("anycase"), has("evenempty")
	isOption, isVariables, isRest, isKeywords := has("option"), has("variables"), has("rest"), has("keywords")
	if known < len(flags) {
		return fmt.Errorf("one of the flags %q is unknown, or there twice", flags)
	}
	goType := member.Type
	switch {
	case !member.IsExported():
		return fmt.Errorf("the field of %s must be exported", name)
	case isRest:
		goType, place = goType.Elem(), leftOver
	case isKeywords || isVariables:
		goType, place = reflect.TypeFor[value.Value](), freeKeywords
	}
	if err := param.read(goType, member.Tag); err != nil {
		return err
	}
	switch {
	case place == leftOver:
		d.spec.Rest = new(param)
	case place == freeKeywords:
		d.spec.Keywords, d.spec.TemplateKeywords = new(param), isVariables
	case isOption:
		d.spec.Options = append(d.spec.Options, param)
	default:
		d.spec.Params = append(d.spec.Params, param)
	}
	d.fields = append(d.fields, field{index: index, name: name, place: place, fallback: param.Default})
	return nil
}

// read takes the type, the rules and the default from a field.
func (p *Param) read(goType reflect.Type, tag reflect.StructTag) (err error) {
	if p.Type, p.Format, err = typeOf(goType); err != nil {
		return err
	}
	if strings.Count(string(tag), `:"`) == 2 && p.Help != "" {
		// Most fields have only arg and help, and each lookup would scan both.
		return nil
	}
	p.Exclusive = tag.Get("exclusive")
	if format := Format(tag.Get("format")); format.isForTag() {
		p.Format = format
	} else if format != "" {
		return fmt.Errorf("there is no format %q", format)
	}
	for key, list := range map[string]*[]string{"oneof": &p.OneOf, "unless": &p.RequiredUnless, "when": &p.When} {
		if words := tag.Get(key); words != "" {
			*list = strings.Fields(words)
		}
	}
	for key, bound := range map[string]**float64{"min": &p.Min, "max": &p.Max} {
		if word, found := tag.Lookup(key); found {
			number, err := strconv.ParseFloat(word, 64)
			if err != nil {
				return err
			}
			*bound = &number
		}
	}
	word, found := tag.Lookup("default")
	if !found {
		return nil
	}
	if whole, err := strconv.ParseInt(word, 10, 64); err == nil && p.Type == Number {
		// Help then shows 5, and not 5.0.
		p.Default = value.Int(whole)
	} else if p.Default, err = fromWord(word, p.Type); err != nil {
		return fmt.Errorf("its default %w", err)
	}
	return nil
}

func typeOf(goType reflect.Type) (Type, Format, error) {
	if wrapper, isOptional := reflect.New(goType).Interface().(optional); isOptional {
		item, _ := wrapper.fields()
		goType = item.Type()
	}
	switch goType {
	case reflect.TypeFor[Mode]():
		return Text, FormatMode, nil
	case reflect.TypeFor[Path]():
		return Text, FormatPath, nil
	case reflect.TypeFor[Source]():
		return Text, FormatSource, nil
	case reflect.TypeFor[Sources]():
		return Any, FormatSources, nil
	case reflect.TypeFor[time.Duration]():
		return Number, FormatSeconds, nil
	case reflect.TypeFor[value.Value](), reflect.TypeFor[OneOrMore]():
		return Any, "", nil
	case reflect.TypeFor[*value.Map]():
		return Map, "", nil
	case reflect.TypeFor[[]string](), reflect.TypeFor[[]value.Value]():
		return List, "", nil
	}
	switch goType.Kind() {
	case reflect.String:
		return Text, "", nil
	case reflect.Bool:
		return Bool, "", nil
	case reflect.Int, reflect.Int64:
		return Int, "", nil
	case reflect.Float64:
		return Number, "", nil
	default:
		return 0, "", fmt.Errorf("an argument cannot be a %s", goType)
	}
}
