package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func refusal(t *testing.T, daemon string, content files) error {
	t.Helper()
	dir := content.write(t)
	if daemon == "master" {
		_, _, err := LoadMaster(dir)
		return err
	}
	_, _, err := LoadMinion(dir)
	return err
}

func TestAGuardThatWouldBeLostStopsTheDaemon(t *testing.T) {
	for daemon, cases := range map[string]map[string]string{
		"minion": {
			"master_finger:":                  "master_finger is blank",
			"master_finger: ' '":              "master_finger is blank",
			"join_token: ''":                  "join_token is blank",
			"master:":                         "master is blank",
			"user: ~":                         "user is blank",
			"disable_modules:":                "disable_modules is blank",
			"master_fingerprint: hunter2":     "near to master_finger",
			"master_finger_print: hunter2":    "near to master_finger",
			"master_fingerprint:":             "near to master_finger",
			"Master-Finger: hunter2":          "near to master_finger",
			"masterFinger: hunter2":           "near to master_finger",
			"matser_finger: hunter2":          "near to master_finger",
			"join_token=hunter2: x":           "near to join_token",
			"disabled_modules: [cmd]":         "near to disable_modules",
			"module_blacklist: [cmd]":         "near to disable_modules",
			"modules_whitelist: [test]":       "near to whitelist_modules",
			"usr: nobody":                     "near to user",
			"uesr: nobody":                    "near to user",
			"mastr: a.example.com":            "near to master",
			"backupmode: minion":              "near to backup_mode",
			"verify_master_pub_key_sign: yes": "near to verify_master_pubkey_sign",
			"verify_master_pubkey_sign: True": "set master_finger",
			"umask: 077":                      "in the service",
			"sudo_user: deploy":               "set user",
			"file_client: local":              "minion call --local",
			"minion_blackout: true":           "in the pillar",
			"autoload_dynamic_modules: false": "not supported",
			"mine_get: {a: [b]}":              "files of the master",
			"disable_modules: [cdm]":          "leave cmd on",
			"disable_modules: [CMD]":          "leave cmd on",
			"disable_modules: [cmd.run]":      "whole modules",
			"backup_mode:":                    "backup_mode is blank",
			"backup_mode: master":             "must be minion",
		},
		"master": {
			"syndic_finger:":                         "syndic_finger is blank",
			"syndic_join_token:":                     "syndic_join_token is blank",
			"interface:":                             "interface is blank",
			"mine_get:":                              "mine_get is blank",
			"mine_get: {'*': [a]}":                   "regular expressions",
			"autoreject_file: absent":                "must name a file",
			"auto_reject_file: ids":                  "near to autoreject_file",
			"file_ignore_globs: ['*.key']":           "near to file_ignore_glob",
			"interfce: 127.0.0.1":                    "near to interface",
			"role: {web: {audit: true}}":             "near to roles",
			"publisher_acl_blacklist: {users: [a]}":  "use roles",
			"netapi_enable_clients: [local]":         "use roles",
			"fileserver_followsymlinks: False":       "links",
			"max_minions: 10":                        "max_minions",
			"disable_modules: [cmd]":                 "files of the minion",
			"api: {lisen: '127.0.0.1:1'}":            "is not one of",
			"reactor: [{a: {sls: x.sls, role: ''}}]": "is blank",
		},
	} {
		for content, want := range cases {
			got := fmt.Sprint(refusal(t, daemon, files{daemon: content}))
			if !strings.Contains(got, want) || !strings.Contains(got, ": line 1: ") || strings.Contains(got, "hunter2") {
				t.Errorf("%s with %q: got %s, want %q with its line and no secret", daemon, content, got, want)
			}
		}
	}
}

func TestHarmlessKeysStopNothing(t *testing.T) {
	const both = "user: root\numask: 022\nverify_master_pubkey_sign: False\npublisher_acl: {ann: [test.ping]}\nssl:\nmax_minions: 0\n" +
		"disable_modules: []\nwhitelist_modules: []\nfileserver_followsymlinks: True\nsudo_user: ''\nbackup_mode: ''\n" +
		"users: [ann]\nusername: ann\nmysql.user: app\nrole: web\ninterfaces: [eth0]\nssl_cert: a\nmodules: [a]\n" +
		"github_fingerprint: ab\nvault_token: a\nmaster_tries: 1\nmine_set: 0\ninclude: [absent/*, plain]\n"
	for daemon, more := range map[string]string{
		"minion": "default_include: minion.d/*.conf\nmaster: a\nmasters: [b]\nroles: [web]\nfile_client: remote",
		"master": "netapi_enable_clients: [local, runner, wheel]\nfile_client: local",
	} {
		given := files{daemon: both + more, "plain": "log_level: info", "minion.d/a.conf": "join_token: a"}
		if err := refusal(t, daemon, given); err != nil {
			t.Errorf("%s: %v", daemon, err)
		}
	}
	if _, _, err := LoadLocalMinion(files{"minion": "file_client: local"}.write(t)); err != nil {
		t.Error(err)
	}
	if _, _, err := InspectMaster(files{"master": "publisher_acl_blacklist: {users: [ann]}"}.write(t)); err != nil {
		t.Error(err)
	}
}

func TestTheLastMentionOfAGuardCounts(t *testing.T) {
	if err := refusal(t, "minion", files{"minion": "join_token: ''", "minion.d/a.conf": "join_token: a"}); err != nil {
		t.Error(err)
	}
	if refusal(t, "minion", files{"minion": "join_token: a", "minion.d/a.conf": "join_token: ''"}) == nil {
		t.Error("a blank took the place of a token")
	}
}

func TestAGuardInAFileThatIsNotReadStopsTheDaemon(t *testing.T) {
	err := refusal(t, "minion", files{"minion": "include: more/*", "more/a": "disable_modules: [cmd]"})
	if !strings.Contains(fmt.Sprint(err), `"disable_modules" would restrict nothing`) {
		t.Errorf("got %v", err)
	}
}

func TestEveryFaultIsNamedOnce(t *testing.T) {
	err := refusal(t, "master", files{
		"master": "ret_port: x\nsudo_acl: true\nsyndic_finger:\napi: {listen: '0.0.0.0:1', tls: false}\n" +
			"roles:\n  a: {rn: 1, audt: 1}\n  b: {keys: [x]}\ngroup_roles: {wheel: a, staff: c}",
		"master.d/a.conf": "[",
		"master.d/b.conf": "log_level: loud\nreactor: [{one: [x.sls, y.sls]}, {two: x.sls}]",
	})
	wants := []string{"ret_port must", "sudo_acl", "syndic_finger is", "tls: false", `line 6: roles entry "a" entry "rn"`,
		`"audt"`, `line 7: roles entry "b"`, `"staff"`, "a.conf", "log_level must", `rule for "one"`, `rule for "two"`}
	equal(t, strings.Count(fmt.Sprint(err), "\n")+1, len(wants))
	for _, want := range wants {
		if strings.Count(fmt.Sprint(err), want) != 1 {
			t.Errorf("%q is not once in:\n%v", want, err)
		}
	}
}

func TestModulesAndTheirStates(t *testing.T) {
	for content, want := range map[string]string{
		"disable_modules: [cmdmod, aptpkg, solr]": "file.x test.x module.x ssh_auth.x",
		"disable_modules: cmd, ssh, module":       "file.x pkgrepo.x test.x",
		"whitelist_modules: [file]":               "file.x test.x module.x",
	} {
		modules, allowed := minionWith(t, content).Modules, []string{}
		for _, state := range []string{"cmd.x", "file.x", "pkgrepo.x", "test.x", "module.x", "ssh_auth.x"} {
			if modules.WithheldState(state) == nil {
				allowed = append(allowed, state)
			}
		}
		equal(t, strings.Join(allowed, " "), want)
	}
	equal(t, minionWith(t, "disable_modules: [mine]").Mine.Enabled, false)
}

func TestMineAccess(t *testing.T) {
	names := []string{"ip", "ip6", "zip", "key"}
	access := masterWith(t, "mine_get: {'web': [ip], 'web1$': ['key'], '(?!web)': []}").MineGet
	equal(t, access.Readable("web1", names), []string{"ip", "ip6", "key"})
	equal(t, access.Readable("web10", names), []string{"ip", "ip6"})
	equal(t, access.Readable("oldweb1", names), []string{})
	equal(t, masterWith(t, "mine_get: {}").MineGet.Readable("web1", names), []string{})
	equal(t, masterWith(t, "").MineGet.Readable("web1", names), names)
}

func TestAutorejectFollowsItsFile(t *testing.T) {
	dir := files{"master": "autoreject_file: ids", "ids": "\uFEFFa # gone\r\n*.test\r\n db[0-9]+ \r\n#b\r\n"}.write(t)
	list := mustLoad(t, LoadMaster, dir).Autoreject
	rejected := func() (ids []string, err error) {
		for _, id := range []string{"a", "ab", "b", "x.test", "db12", "db1x"} {
			var listed bool
			if listed, err = list.Has(id); listed {
				ids = append(ids, id)
			}
		}
		return ids, err
	}
	got, _ := rejected()
	equal(t, got, []string{"a", "x.test", "db12"})
	equal(t, os.WriteFile(filepath.Join(dir, "ids"), []byte("b"), 0o600), nil)
	got, _ = rejected()
	equal(t, got, []string{"b"})
	equal(t, os.Remove(filepath.Join(dir, "ids")), nil)
	got, err := rejected()
	equal(t, got, []string{"b"})
	equal(t, err != nil, true)
}
