package filters

import (
	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

func test(signature string, holds func(c *python.Call) bool) *python.Builtin {
	return python.Define(signature, func(c *python.Call) value.Value { return value.Bool(holds(c)) })
}

func is[T any](c *python.Call) bool {
	_, ok := c.Self.(T)
	return ok
}

func tests() python.Table {
	remainder := func(c *python.Call, divisor value.Value, wanted value.Int) bool {
		if _, ok := python.AsFloat(c.Self); !ok {
			wrongSubject(c, "a number")
		}
		return c.Equal(c.Operate("%", c.Self, divisor), wanted)
	}
	textIs := func(method string) *python.Builtin {
		return python.Define("", func(c *python.Call) value.Value {
			return c.Method(value.Text(c.Str(c.Self)), method)
		})
	}
	named := func(c *python.Call) string {
		name, _ := python.AsText(c.Self)
		c.Scan(len(name))
		return name
	}
	table := python.Table{
		"defined":   test("", func(c *python.Call) bool { return !isUndefined(c.Self) }),
		"undefined": test("", is[*python.Undefined]),
		"none":      test("", is[value.None]),
		"boolean":   test("", is[value.Bool]),
		"integer":   test("", is[value.Int]),
		"float":     test("", is[value.Float]),
		"mapping":   test("", is[*value.Map]),
		"escaped":   test("", is[python.Markup]),
		"callable":  test("", is[python.Callable]),
		"true":      test("", func(c *python.Call) bool { return c.Self == value.Bool(true) }),
		"false":     test("", func(c *python.Call) bool { return c.Self == value.Bool(false) }),
		"number": test("", func(c *python.Call) bool {
			return is[value.Int](c) || is[value.Float](c) || is[value.Bool](c)
		}),
		"string":   test("", func(c *python.Call) bool { return is[value.Text](c) || is[python.Markup](c) }),
		"iterable": test("", func(c *python.Call) bool { return python.IsIterable(c.Self) }),
		"sequence": test("", func(c *python.Call) bool {
			return !isUndefined(c.Self) && !is[*python.View](c) && !is[*python.Generator](c) &&
				python.IsIterable(c.Self)
		}),
		"lower": textIs("islower"), "upper": textIs("isupper"),
		"even":        test("", func(c *python.Call) bool { return remainder(c, value.Int(2), 0) }),
		"odd":         test("", func(c *python.Call) bool { return remainder(c, value.Int(2), 1) }),
		"divisibleby": test("num", func(c *python.Call) bool { return remainder(c, c.Arg("num"), 0) }),
		"sameas":      test("other", func(c *python.Call) bool { return c.Same(c.Self, c.Arg("other")) }),
		"in":          test("seq", func(c *python.Call) bool { return c.Contains(c.Arg("seq"), c.Self) }),
		"filter":      test("", func(c *python.Call) bool { return c.Library.Filter(named(c)) != nil }),
		"test":        test("", func(c *python.Call) bool { return c.Library.Test(named(c)) != nil }),
	}
	for _, names := range [][]string{
		{"==", "eq", "equalto"}, {"!=", "ne"}, {"<", "lt", "lessthan"}, {"<=", "le"}, {">", "gt", "greaterthan"},
		{">=", "ge"},
	} {
		for _, name := range names {
			table[name] = test("other", func(c *python.Call) bool {
				return c.Compare(names[0], c.Self, c.Arg("other"))
			})
		}
	}
	return table
}
