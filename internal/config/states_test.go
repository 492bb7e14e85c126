package config

import (
	"fmt"
	"strings"
	"testing"

	"brine/internal/value"
)

func shown(opts *value.Map, paths ...string) string {
	var all []string
	for _, path := range paths {
		setting, found := value.Traverse(opts, path, "")
		if !found {
			setting = value.Text("absent")
		}
		all = append(all, value.Str(setting))
	}
	return strings.Join(all, " ")
}

func TestMinionOpts(t *testing.T) {
	minion, _, err := LoadMinion(files{
		"minion": "join_token: hunter2\nold_join_token=hunter2: x\npillar: {a: hunter2}\nmysql.pass: mine\nenvironment: old\ntest: 'yes'\n" +
			"pillarenv: None\njinja_trim_blocks: true\njinja_sls_env: {trim_blocks: no, newline_sequence: '\\n', line_comment_prefix: }\nstate_top: salt://a/top.sls",
		"minion.d/a.conf": "nginx: {port: 80, user: www}",
		"minion.d/b.conf": "nginx: {port: 81}",
	}.write(t))
	if err != nil {
		t.Fatal(err)
	}
	opts := minion.Opts()
	equal(t, shown(opts, "mysql.pass", "nginx", "saltenv", "pillarenv", "test", "jinja_env", "jinja_sls_env", "state_top", "failhard"),
		"mine {'port': 81, 'user': 'www'} old None True {'trim_blocks': True} {'trim_blocks': False} a/top.sls False")
	equal(t, strings.Contains(value.Repr(opts), "hunter2"), false)

	nginx, _ := opts.Get("nginx")
	nginx.(*value.Map).Set("port", value.Int(1))
	equal(t, shown(minion.Opts(), "nginx:port"), "81")
}

func TestMasterOptsHaveNoSecrets(t *testing.T) {
	master, _, err := LoadMaster(files{"master": "site: {name: eu, db: [{Password: hunter2}]}\ngitfs_password: hunter2\n" +
		"ext_pillar: [{vault: hunter2}]\nmaster_tops: {cobbler: hunter2}\nfile_roots: {dev: [/a], base: [/b]}"}.write(t))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, shown(master.Opts(), "site"), "{'name': 'eu', 'db': [{}]}")
	equal(t, shown(master.RunOpts(), "site", "file_roots", "master_tops"), "absent {'dev': [], 'base': []} True")
	equal(t, strings.Contains(value.Repr(master.Opts())+value.Repr(master.RunOpts()), "hunter2"), false)
}

func TestKeysThatWouldMakeThePillarWrong(t *testing.T) {
	for content, want := range map[string]string{
		"ext_pillar: [{git: [x]}]":      "ext_pillar",
		"decrypt_pillar: [a]":           "decrypt_pillar",
		"renderer: jinja | yaml | gpg":  "renderer",
		"pillar_roots: {__env__: [/a]}": "__env__ in pillar_roots",
		"ext_pillar: []\nrenderer: jinja | yaml\nfileserver_backend: [roots]\nmaster_tops: {}": "",
	} {
		master, warnings, err := LoadMaster(files{"master": content}.write(t))
		if err != nil || master.PillarObstacle != want || (len(warnings) == 0) != (want == "") {
			t.Errorf("%q: got %q, %v, %v", content, master.PillarObstacle, warnings, err)
		}
	}
}

func TestWrongStateKeys(t *testing.T) {
	for content, want := range map[string]string{
		"jinja_env:\n  line_statement_prefix: '%'":  `line 2: jinja_env entry "line_statement_prefix" is not supported`,
		"pillar_source_merging_strategy: aggregate": "must be one of smart, recurse",
		"state_top: ../top.sls":                     "must be the path of a file under file_roots",
		"env_order: base":                           "must be a list",
	} {
		if _, _, err := LoadMaster(files{"master": content}.write(t)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestPillarInsideFileRoots(t *testing.T) {
	_, warnings, err := LoadMaster(files{"master": "file_roots: {base: [salt], dev: [both]}\n" +
		"pillar_roots: {base: [salt/a/pillar, salt-pillar, both]}"}.write(t))
	if err != nil || len(warnings) != 2 || !strings.Contains(warnings[0].String(), "line 2: ") {
		t.Fatal(warnings, err)
	}
	equal(t, strings.Contains(warnings[0].Message, "salt://a/pillar/* is not served in base"), true)
	equal(t, strings.Contains(warnings[1].Message, "nothing of it is served in dev"), true)
}

func TestAFileRootInsidePillarIsRefused(t *testing.T) {
	dir := files{"master": "file_roots: {base: [srv/salt]}\npillar_roots: {base: [srv]}"}.write(t)
	if _, _, err := LoadMaster(dir); !strings.Contains(fmt.Sprint(err), "salt lies inside the pillar root") {
		t.Errorf("got %v", err)
	}
	if _, warnings, err := InspectMaster(dir); err != nil || len(warnings) != 1 {
		t.Errorf("lint got %v and %v", warnings, err)
	}
	root := t.TempDir()
	dir = files{"master": fmt.Sprintf("root_dir: '%s'\npillar_roots: {base: ['%[1]s/srv']}", root)}.write(t)
	if _, warnings, err := LoadMaster(dir); err != nil || len(warnings) != 1 {
		t.Errorf("a default root that does not exist gave %v and %v", warnings, err)
	}
}
