package jinja_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"brine/internal/language/jinja"
	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

var wholeBudget = flag.Bool("whole-budget", false,
	"give each runaway template all the steps and memory of a render, to time them")

const (
	// shared makes x.v a list of 2**60 items out of 60 lists, and y.v an equal one.
	shared = `{% set x, y = namespace(v=[1]), namespace(v=[1]) %}
		{% for _ in range(60) %}{% set x.v = [x.v, x.v] %}{% set y.v = [y.v, y.v] %}{% endfor %}`
	// deep makes x.v a list inside 2000 others.
	deep   = `{% set x = namespace(v=[]) %}{% for _ in range(2000) %}{% set x.v = [x.v] %}{% endfor %}`
	cyclic = `{% set a, b = [], [] %}{% do a.append(a) %}{% do b.append(b) %}`
)

func endlessly(statements string) string {
	return `{% set t, wide = 'ab c-d ' * 10000, 'é Σ' * 10000 %}{% set l, d = range(10000)|list, dict.fromkeys(range(10000)) %}` +
		`{% for _ in range(100000) %}{% for _ in range(100000) %}` + statements + `{% endfor %}{% endfor %}`
}

func runaways() []string {
	templates := []string{
		endlessly(""), endlessly("text\n"), endlessly("{% include 'empty' %}"),
		endlessly("{% import 'empty' as e with context %}"),
		endlessly("{% macro m() %}{% endmacro %}{{ m() }}"), endlessly("{% for _ in l if false %}{% endfor %}"),
		endlessly("{% for _ in d.items() %}{{ loop.last }}{% endfor %}"), endlessly("{% do l.append({}) %}"),
		endlessly("{% include loop.index|string ignore missing %}"), endlessly("{% do d.update({0: d.pop(0)}) %}"),
		`{% set l = [1] %}{% for x in l %}{% do l.append(x) %}{% endfor %}`,
		`{% set l = [1] %}{% for x in range(99) %}{% do l.extend(l) %}{% endfor %}`,
		`{% set n = namespace(s='a') %}{% for x in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}`,
		`{% set n = namespace(s='a') %}{% for x in range(99) %}{% set n.s = n.s + n.s %}{% endfor %}`,
		`{% set n = namespace(s='\\') %}{% for x in range(99) %}{% set n.s = [n.s]|string %}{% endfor %}`,
		`{% set n = namespace(g=[1]) %}{% for x in range(9999) %}{% set n.g = n.g|select %}{% endfor %}{{ n.g|list }}`,
		`{% set n = namespace(t=()) %}{% for x in range(9999) %}{% set n.t = (n.t,) %}{% endfor %}{{ {n.t: 1} }}`,
		`{% set n = namespace() %}{% set n.me = n %}{{ n }}`,
		`{% set n = namespace(l=none) %}{% for x in range(9999) if not n.l or n.l.last %}{% set n.l = loop %}{% endfor %}`,
		`{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}`,
		`{% macro m(a=m()) %}{% endmacro %}{{ m() }}`,
		`{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(99) }}`,
		`{% macro m() %}{{ m()` + strings.Repeat("|d", 290) + ` }}{% endmacro %}{{ m() }}`,
		`{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}`,
		`{% block b %}{{ self.b() }}{% endblock %}`,
		`{% include 'includes' %}`, `{% import 'imports' as x %}`, `{% extends 'extends' %}`, `{{ again() }}`,
		shared + `{{ x.v }}`, shared + `{{ x.v == y.v }}`, shared + `{{ x.v < y.v }}`, shared + `{{ x.v|tojson }}`,
		shared + `{{ x.v|pprint }}`, shared + `{{ plain(x.v) }}`, shared + `{{ [x.v, y.v]|sort }}`,
		deep + `{{ x.v }}`, deep + `{{ plain(x.v) }}`,
		cyclic + `{{ a == b }}`, cyclic + `{{ a < b }}`, cyclic + `{{ a|tojson }}`, cyclic + `{{ a|pprint }}`,
		cyclic + `{{ plain(a) }}`,
	}
	for expression := range strings.SplitSeq(`'a' * 10**9; 'ab' * 2**62; [1] * 10**9; (1, 2) * 2**62; 'a'.encode() * 10**9; range(10**10)
		range(-(2**62), 2**62); 'a'|center(10**9); 'a'.ljust(2**62); 'a'.zfill(10**9); '\t'.expandtabs(10**9); 'a\nb'|indent(10**9)
		('a\n' * 9999)|indent(99999); '%999999999999s' % 1; '%.999999999f' % 1; '%.999999999d' % 1; '%*d' % (2**62, 1)
		'{:999999999999999999999}'.format(1); '{:.999999999}'.format(1.5); '{:0999999999,}'.format(1); ('{0}' * 9999).format('a' * 99999)
		('a' * 9999).replace('a', 'b' * 99999); ('a' * 9999)|replace('', 'b' * 99999); range(9999)|join('a' * 99999)
		('a' * 99999).join('b' * 9999); ('a' * 9999).translate({97: 'b' * 99999}); [1]|batch(10**9, 0)|list; [1]|slice(10**9)|list
		[[1]]|tojson(10**9); ('a ' * 9999)|wordwrap(1, wrapstring='b' * 99999); plain(['a' * 99999] * 9999); ['a' * 99999] * 9999
		(('a' ~ 'b' * 16) * 99999 ~ 'c') in ('a' ~ 'b' * 16) * 299999`, "\n") {
		for one := range strings.SplitSeq(expression, ";") {
			templates = append(templates, "{{ "+one+" }}")
		}
	}
	for expression := range strings.SplitSeq(`t|length; wide|length; wide[9999]; wide[::-1]; 'x' in t; 'ab c-dx' in t; t.rfind('x'); -1 in l; l|sort
		l|reverse|first; l|unique|list; l|map('string')|list; l|join; l|sum; l|max; l|string; l|tojson; l|pprint; l|groupby(none); l[:]
		l.insert(0, l.pop(0)); d|dictsort; d.copy(); d|first; d == dict(d); d|xmlattr; d|urlencode; {t: 1}; t.split(); t.split(' '); t.count('')
		t.title(); t|title; wide.upper(); wide.swapcase(); wide.isprintable(); t.strip(t); t|wordwrap(9); t|urlize; t|striptags; wide|urlencode
		t|e; t|pprint; wide|tojson; '%a' % wide; [wide]|string; t|int; t|wordcount; t.encode().upper(); t.splitlines(); t.expandtabs()
		1e308 % 3; '%.99f' % 1e-300; 1e-300|round(350); '2.2250738585072011e-308'|float; [0.1]|string; plain(d); plain(l); dict(a=1, b=2)
		nope is defined; d.nope|d; plain is sameas plain; {(1, 2): 3}[1, 2]; '{:5} {}'.format(1, 2); 'é'.title()`, "\n") {
		for one := range strings.SplitSeq(expression, ";") {
			templates = append(templates, endlessly("{% do "+strings.TrimSpace(one)+" %}"))
		}
	}
	return templates
}

func runawayEnvironment() *jinja.Environment {
	env := withFiles(map[string]string{
		"empty": "", "includes": "{% include 'includes' %}", "imports": "{% import 'imports' as x %}",
		"extends": "{% extends 'extends' %}",
	})
	env.Globals = value.NewMap().
		Set("plain", jinja.Func(func(ctx context.Context, args []value.Value, _ *value.Map) (value.Value, error) {
			if len(args) == 0 {
				return nil, errors.New("plain needs a value")
			}
			return jinja.PlainContext(ctx, args[0])
		})).
		Set("again", jinja.Func(func(ctx context.Context, _ []value.Value, _ *value.Map) (value.Value, error) {
			_, err := render(ctx, env, "{{ again() }}", nil)
			return nil, err
		}))
	return env
}

// onSmallBudget renders inside a render that has only a fiftieth of its steps and a twentieth of its memory left.
func onSmallBudget(ctx context.Context, env *jinja.Environment, source string, variables *value.Map) error {
	inner := jinja.Func(func(ctx context.Context, _ []value.Value, _ *value.Map) (value.Value, error) {
		if err := jinja.Charge(ctx, python.MaxSteps/50*49, python.MaxMemory/20*19); err != nil {
			return nil, errors.New("the budget was spent too soon")
		}
		_, err := render(ctx, env, source, variables)
		return nil, err
	})
	_, err := render(ctx, env, "{% do inner() %}", value.NewMap().Set("inner", inner))
	return err
}

func TestRunawayTemplatesAreRefused(t *testing.T) {
	env := runawayEnvironment()
	if err := onSmallBudget(t.Context(), env,
		strings.Replace(endlessly("{% break %}"), "range(100000)", "[1]", 1)+shared+deep+cyclic, nil); err != nil {
		t.Fatalf("what the cases start with is refused already: %v", err)
	}
	for _, source := range runaways() {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		var err error
		if *wholeBudget {
			_, err = render(ctx, env, source, nil)
			t.Logf("%.2f s for %q", time.Since(start).Seconds(), source[max(len(source)-90, 0):])
		} else {
			err = onSmallBudget(ctx, env, source, nil)
		}
		cancel()
		if !errors.Is(err, jinja.ErrLimit) {
			t.Errorf("%q gave %.300v; want a limit", source, err)
		}
	}
}

func TestEachLimitIsNamed(t *testing.T) {
	for source, want := range map[string]string{
		endlessly("{% do 'x' in t %}"):                                         "20 million steps",
		"{% for _ in range(99) %}{% do 'a' * 2**24 %}{% endfor %}":             "256 MiB",
		"{% set t = 'a' * 2**20 %}{% for _ in range(33) %}{{ t }}{% endfor %}": "32 MiB",
		"{{ [1] * 2**23 }}":        "4194304 items",
		"{{ range(100001) }}":      "100000 items",
		"{% include 'includes' %}": "250 deep",
		deep + "{{ x.v }}":         "500 deep",
	} {
		if _, err := render(t.Context(), runawayEnvironment(), source, nil); err == nil ||
			!strings.Contains(err.Error(), want) || len(err.Error()) > 500 {
			t.Errorf("%q gave %v; want a short message with %q", source, err, want)
		}
	}
}

func TestOversizedSourceIsRefused(t *testing.T) {
	nest := func(open, middle, end string) string {
		return strings.Repeat(open, 10_000) + middle + strings.Repeat(end, 10_000)
	}
	for source, want := range map[string]string{
		strings.Repeat("a", jinja.MaxSource+1):                       "16 MiB",
		strings.Repeat("{{a}}", 340_000):                             "1000000 names",
		"{{ " + strings.Repeat("a", 1001) + " }}":                    "1000 bytes",
		"{{ " + nest("(", "1", ")") + " }}":                          "100 deep",
		"{{ " + nest("a[", "1", "]") + " }}":                         "100 deep",
		"{{ " + nest("-", "1", "") + " }}":                           "100 deep",
		"{{ " + nest("not ", "1", "") + " }}":                        "100 deep",
		"{{ " + nest("1 if 1 else ", "1", "") + " }}":                "100 deep",
		"{{ " + nest("a is f [", "1", "]") + " }}":                   "100 deep",
		"{% set " + nest("(", "a", ")") + " = 1 %}":                  "100 deep",
		nest("{% if 1 %}", "", "{% endif %}"):                        "100 deep",
		"{{ " + nest("", "1", "+1") + " }}":                          "300 operators",
		"{{ " + nest("", "a", ".b") + " }}":                          "300 operators",
		"{% macro m(a=" + nest("", "a", "|d") + ") %}{% endmacro %}": "300 operators",
	} {
		if _, err := jinja.Parse("main", source, jinja.Syntax{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v; want %q", source, err, want)
		}
	}
}

func TestIntegersNeverWrap(t *testing.T) {
	for expression := range strings.SplitSeq(`most + 1; least - 1; 0 - least; most * 2; least * -1; -1 * least; -least; least // -1; least|abs;
		2 ** 63; 3 ** most; [most, 1]|sum; 1e19|int; '9223372036854775808'|int; '%d' % 1e19; most|round(-1); 9223372036854775808`, ";") {
		output, err := render(t.Context(), withFiles(nil),
			"{% set most = 9223372036854775807 %}{% set least = -most - 1 %}{{ "+expression+" }}", nil)
		if err == nil || !strings.Contains(err.Error(), "64-bit") {
			t.Errorf("%s gave %q, %v", expression, output.Text, err)
		}
	}
}

func TestCancellingStopsARender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// A member is no call, after which the context is checked anyway.
	variables := value.NewMap().Set("switch", trigger(cancel))
	_, err := render(ctx, withFiles(nil), "{% do switch.off %}"+endlessly(""), variables)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type trigger func()

func (trigger) TypeName() string { return "trigger" }

func (t trigger) Member(string) (value.Value, bool) {
	t()
	return value.None{}, true
}

const statesTemplate = `{% macro owner(user) %}
    - user: {{ user.name }}
    - group: {{ user.get('group', user.name) }}
{%- endmacro %}
{% for name, user in users|dictsort if not user.absent|default(false) %}
home-{{ loop.index }}:
  file.managed:
    - name: {{ '/home/%s/.profile' % name|lower }}
    - contents: {{ user.shells|join(',')|upper }}
    {{- owner(user) }}
{% endfor %}`

func users(count int) *value.Map {
	all := value.NewMap()
	for i := range count {
		name := fmt.Sprint("user", i*7919%count)
		all.Set(name, value.NewMap().Set("name", value.Text(name)).
			Set("shells", value.TextList([]string{"sh", "bash"})))
	}
	return value.NewMap().Set("users", all)
}

func TestALargeTreeIsWithinTheLimits(t *testing.T) {
	output, err := render(t.Context(), withFiles(nil), statesTemplate, users(30_000))
	if states := strings.Count(output.Text, "file.managed"); err != nil || states != 30_000 {
		t.Errorf("got %d states, %v", states, err)
	}
}

func BenchmarkRender200States(b *testing.B) {
	template, err := jinja.Parse("main", statesTemplate, jinja.Syntax{})
	if err != nil {
		b.Fatal(err)
	}
	env, variables := withFiles(nil), users(200)
	for b.Loop() {
		if _, err := env.Render(b.Context(), template, variables); err != nil {
			b.Fatal(err)
		}
	}
}
