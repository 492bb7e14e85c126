package pillar_test

import (
	"strings"
	"testing"

	"brine/internal/language/pillar"
	"brine/internal/value"
)

func TestAGrainCannotReachAnotherMinionsPillar(t *testing.T) {
	const top = "base: {'*': [common]}"
	for _, c := range []struct{ top, common, grain, want string }{
		{top, "a: {{ grains.x }}", `"b\ninclude: [db]"`, `{'a': 'b\ninclude: [db]'}`},
		{top, "a: {{ grains.x }}", `"80"`, `{'a': 80}`},
		{top, "include: [roles.{{ grains.x }}]", `"web"`, `{'role': 'web'}`},
		{top, "include: [roles.{{ grains.x }}]", `"web, db"`, "there is no SLS"},
		{top, "include: [roles.{{ grains.x }}]", `"*"`, "plain name"},
		{top, "{% for k, v in grains.x.items() %}{{ k }}: {{ v }}{% endfor %}", `{"include": ["db"]}`,
			"the key include"},
		{top, "{{ grains.x|yaml(False) }}", `{"include": ["db"]}`, "the key include"},
		{top, "{{ grains.x }}", `"include: [db]"`, "must be a map"},
		{top, "a: {{ opts.saltenv }}", `0`, `{'a': 'e\ninclude: [db]'}`},
		{"base: {'{{ grains.id }}': [roles.{{ grains.x }}]}", "", `"web"`, `{'role': 'web'}`},
		{"base:\n  '*':\n    - roles.{{ grains.x }}", "", `"web\n    - db"`, "there is no SLS"},
		{"base: {'*': [roles.{{ grains.x }}]}", "", `"*"`, "plain name"},
		{"base: {'db-{{ grains.x }}': [db]}", "", `"1 or web1"`, "plain name"},
		{"base: {'{{ grains.x }}1': [db]}", "", `"*"`, "plain name"},
		{"base: {'*': [{{ grains.x }}]}", "", `{"subfilter": {"web1": ["db"]}}`, "the key subfilter"},
	} {
		dir := files{
			"base/top.sls": c.top, "base/common.sls": c.common, "base/db.sls": "password: hunter2",
			"base/roles/web.sls": "role: web", "base/roles/db.sls": "password: hunter2",
		}.write(t, t.TempDir())
		grain, err := value.ParseJSON([]byte(c.grain))
		if err != nil {
			t.Fatal(err)
		}
		minion := pillar.Minion{ID: "web1", Grains: value.NewMap().Set("x", grain), SaltEnv: "e\ninclude: [db]"}
		var got string
		if packed, err := open(t, dir).Render(t.Context(), minion); err != nil {
			got = err.Error()
		} else {
			data, _ := value.Unpack(packed)
			got = value.Repr(data)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q, %q with %s: got %s, want %s", c.top, c.common, c.grain, got, c.want)
		}
	}
}
