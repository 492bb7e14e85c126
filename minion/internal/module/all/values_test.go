package all

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/config"
	"brine/internal/function"
	"brine/internal/language/lint"
	"brine/internal/language/sls"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
)

// valueCase is a state's arguments, and a part of the error for them. That is empty if they are good.
type valueCase struct{ state, arguments, fault string }

// checkBeforeRun binds each case as a run does before its first state.
func checkBeforeRun(t *testing.T, cases []valueCase) {
	specs := map[string]*function.Spec{}
	for _, entry := range Modules(Parts{}) {
		for _, each := range entry.Load().States {
			specs[each.Name] = &each.Spec
		}
	}
	for _, each := range cases {
		parsed, err := yamlvalue.Parse("{" + strings.ReplaceAll(each.arguments, "; ", ", ") + "}")
		moduletest.Must(t, err)
		given := parsed.(*value.Map)
		if _, named := given.Get("name"); !named {
			given.Set("name", value.Text(t.TempDir()))
		}
		_, err = sls.Bind(specs[each.state], given)
		if (err == nil) != (each.fault == "") || err != nil && !strings.Contains(err.Error(), each.fault) {
			t.Errorf("%v: got %v", each, err)
		}
	}
}

func TestLintAndARunAgreeOnValues(t *testing.T) {
	const replace = "pattern: a; repl: b; "
	cases := []valueCase{
		{"file.replace", "pattern: '('; repl: b", "not valid as a regular expression"},
		{"file.replace", "pattern: 'a # ('; repl: b; flags: [verbose]", ""},
		{"file.replace", replace + "flags: [BOGUS]", "not a flag"},
		{"file.replace", replace + "append_if_not_found: True; prepend_if_not_found: True", "only one of"},
		{"file.replace", replace + "append_if_not_found: True; prepend_if_not_found: False", ""},
		{"file.comment", "regex: '('", "not valid"},
		{"file.uncomment", "regex: '[a'", "not valid"},
		{"file.blockreplace", "insert_after_match: '('", "not valid"},
		{"file.blockreplace", "insert_after_match: ''; append_if_not_found: True", ""},
		{"file.managed", "source: /a; source_hash: md5=zz", "neither a digest"},
		{"file.managed", "source: /a; source_hash: md5=zz; skip_verify: True", ""},
		{"file.managed", "source: /a; source_hash: MD5=" + strings.Repeat("aB", 16), ""},
		{"file.managed", "source: /a; source_hash: /a.sha256; mode: kEEp; encoding: nope", ""},
		{"file.managed", "source: /a; contents: ''", "only one of"},
		{"file.managed", "contents: a; encoding: nope", "encoding must be"},
		{"file.append", "sources: [/a]; source_hashes: [zz]", "neither a digest"},
		{"file.serialize", "dataset: {}; serializer: nope", "yaml or json"},
		{"file.serialize", "dataset: {}; encoding: nope", "encoding must be"},
		{"file.serialize", "dataset: {}; serializer: JSON; formatter: ''; encoding: Latin_1", ""},
		{"file.serialize", "serializer: json", "give dataset or dataset_pillar"},
		{"file.recurse", "source: /etc/skel", "not a salt:// folder"},
		{"file.directory", "clean: True; exclude_pat: 'E@('", "not valid"},
		{"file.directory", "clean: True; max_depth: 0", "only one of"},
		{"host.present", "name: a; ip: 999.1", "not an IP address"},
		{"archive.extracted", "source: app/p.tgz", "source must be"},
		{"archive.extracted", "source: /p; archive_format: rar", "tar or zip"},
		{"archive.extracted", "source: /p; archive_format: ZIP; clean: True; clean_parent: False", ""},
		{"git.config_set", "value: a", "give repo or global"},
		{"git.config_set", "value: ''; global: True", ""},
		{"git.latest", "target: /a; force_reset: maybe", "remote-changes"},
		{"cmd.run", "env: 5", "env must be a map"},
		{"cmd.run", "env: [A=b, {C: 1}]", ""},
		{"cron.present", "minute: 99", "from 0 to 59"},
		{"cron.present", "hour: '1,20-24'", "from 0 to 23"},
		{"cron.present", "minute: '*/90'; hour: random; month: jan; dayweek: 7", ""},
		{"cron.present", "minute: 99; special: '@daily'", ""},
		{"cron.absent", "minute: 99", ""},
		{"pkgrepo.managed", "enabled: False; disabled: False", "only one of"},
	}
	checkBeforeRun(t, cases)

	dir := t.TempDir()
	for i, each := range cases {
		text := fmt.Sprintf("/a:\n  %s:\n    - %s\n", each.state, strings.ReplaceAll(each.arguments, "; ", "\n    - "))
		moduletest.Must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("s%d.sls", i)), []byte(text), 0o600))
	}
	report, err := lint.Run(t.Context(), lint.Options{Dirs: []string{dir}, Master: config.DefaultMaster()})
	moduletest.Must(t, err)
	found := map[string]string{}
	for _, finding := range report.Findings {
		if finding.Severity == lint.Error {
			found[filepath.Base(finding.File)] += finding.Message
		}
	}
	for i, each := range cases {
		got := found[fmt.Sprintf("s%d.sls", i)]
		if (got == "") != (each.fault == "") || !strings.Contains(got, each.fault) {
			t.Errorf("%v: lint found %q", each, got)
		}
	}
}

func TestARunChecksWhatLintCannot(t *testing.T) {
	checkBeforeRun(t, []valueCase{
		{"file.replace", `pattern: a; repl: '\2'`, "replacement is not valid"},
		{"file.replace", "pattern: 'a # ('; repl: b", "not valid"},
		{"schedule.present", "name: a; function: test.ping; cron: 'x y'", "cron"},
		{"schedule.present", "name: a; function: test.ping; hours: 1; cron: '* * * * *'", "cannot be used together"},
		{"schedule.present", "name: a; function: test.ping; cron: '0 1 * * *'; timezone: Not/Installed", ""},
	})
}
