//go:build unix

package cron

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"brine/minion/internal/module/moduletest"
)

// cronBed is a bed with a stand-in program, which keeps the table in a file.
type cronBed struct {
	*moduletest.Bed
	path, user string
}

func newCrontab(t *testing.T, content string) cronBed {
	c := cronBed{moduletest.New(t, Module()), filepath.Join(t.TempDir(), "table"), moduletest.Self(t)}
	t.Setenv("TABLE", c.path)
	c.StandIn(`
[ "$1" = -u ] && TABLE=$TABLE.$2 && shift 2
[ -e "$TABLE.broken" ] && echo "Permission denied" >&2 && exit 1
[ "$1" = - ] && exec cat > "$TABLE"
[ -e "$TABLE" ] && exec cat "$TABLE"
echo "no crontab for you" >&2; exit 1`, "crontab")
	if content != "" {
		c.Write(c.path, content)
	}
	return c
}

func (c cronBed) with(arguments string) string { return "{user: " + c.user + ", " + arguments + "}" }

const managedMark = "# Lines below here are managed by Salt, do not edit"

// asSaltWrites is what Salt makes of the states in saltsStates, below a line of the user's own.
const asSaltWrites = `0 0 * * * mine
# Lines below here are managed by Salt, do not edit
MAILTO=""
PATH=/bin:/usr/bin
# SALT_CRON_IDENTIFIER:backup  --all > /dev/null
*/5 3 * * mon backup  --all > /dev/null
# two
# lines SALT_CRON_IDENTIFIER:off
#DISABLED#* * * * * A=1 report
* * * * * nameless
# SALT_CRON_IDENTIFIER:boot
@reboot warm
`

func saltsStates() [][2]string {
	return [][2]string{
		{"cron.present", `name: "backup  --all > /dev/null", minute: "*/5", hour: 3, dayweek: MON`},
		{"cron.present", `name: warm, special: "@reboot", identifier: boot`},
		{"cron.env_present", `name: MAILTO`},
		{"cron.present", `name: A=1 report, identifier: "off", comment: "two\nlines", commented: True`},
		{"cron.present", `name: nameless, identifier: null`},
		{"cron.env_present", `name: PATH, value: "/bin:/usr/bin"`},
	}
}

func TestTheFormatIsSalts(t *testing.T) {
	c := newCrontab(t, "0 0 * * * mine")
	for _, s := range saltsStates() {
		c.Converge(s[0], c.with(s[1]))
	}
	c.Holds(c.path, asSaltWrites)
	for _, s := range saltsStates() {
		c.Gives(c.Apply(s[0], c.with(s[1])), "{}")
	}
	for _, s := range saltsStates() {
		c.Converge(strings.Replace(s[0], "present", "absent", 1), c.with(s[1]))
	}
	c.Holds(c.path, "0 0 * * * mine\n"+managedMark+"\n")
}

func TestUpdatesKeepTheRest(t *testing.T) {
	const rest = "\n# a note\n\n1\t2  * * *  by hand\nnot cron at all\n# last words\n"
	c := newCrontab(t, managedMark+"\nA = 1\n# why\n1 * * * * old"+rest)
	c.Gives(c.Converge("cron.present", c.with("name: old, minute: 1, identifier: job")), "{'"+c.user+"': 'old'}")
	c.Converge("cron.present", c.with("name: new, special: '@daily', identifier: job"))
	c.Converge("cron.env_present", c.with("name: A, value: 2"))
	c.Holds(c.path, managedMark+"\nA=2\n# why SALT_CRON_IDENTIFIER:job\n@daily new"+rest)
}

func TestRandomTimesStay(t *testing.T) {
	c := newCrontab(t, "")
	c.Converge("cron.present", c.with("name: job, minute: random, hour: '9:11'"))
	table, _ := os.ReadFile(c.path)
	if !regexp.MustCompile(`\n[1-5]?\d (9|10|11) \* \* \* job\n$`).Match(table) {
		t.Errorf("got %s", table)
	}
}

func TestAValueCannotAddALine(t *testing.T) {
	c := newCrontab(t, "")
	for _, arguments := range []string{
		`name: "a\n* * * * * b"`, `name: a, identifier: "i\n* * * * * b"`, `name: a, minute: "* * * * * b\n*"`,
		`name: a, special: "@daily b\n@daily"`, `name: a, hour: "1 2"`,
		`name: a, comment: "SALT_CRON_IDENTIFIER:other"`,
	} {
		c.Fails(c.Apply("cron.present", c.with(arguments)), "must")
	}
	c.Fails(c.Apply("cron.env_present", c.with(`name: A, value: "1\n* * * * * b"`)), "one line")
	c.Fails(c.Apply("cron.env_present", c.with(`name: "* * * * * A"`)), "variable")
	c.Lacks(c.path)
	c.Converge("cron.present", c.with(`name: a, comment: "x\n* * * * * b\n"`))
	c.Holds(c.path, managedMark+"\n# x\n# * * * * * b SALT_CRON_IDENTIFIER:a\n* * * * * a\n")
}

func TestAnUnreadableCrontabIsNotOverwritten(t *testing.T) {
	c := newCrontab(t, "kept\n")
	c.Write(c.path+".broken", "")
	c.Fails(c.Apply("cron.present", c.with("name: job")), "Permission denied")
	c.Holds(c.path, "kept\n")
}

func TestOtherUsers(t *testing.T) {
	c := newCrontab(t, "")
	c.Pends(c.Test("cron.present", "{name: job, user: not-yet}"))
	c.Fails(c.Apply("cron.present", "{name: job, user: not-yet}"), "not-yet")
	c.Gives(c.Apply("cron.absent", "{name: job, user: not-yet}"), "{}")
	c.Nobody()
	c.Converge("cron.env_present", "{name: A, value: b, user: nobody}")
	c.Holds(c.path+".nobody", managedMark+"\nA=b\n")
}
