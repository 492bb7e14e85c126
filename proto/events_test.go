package proto

import (
	"strings"
	"testing"

	"brine/internal/value"
)

func TestWhichEventsAMinionMaySend(t *testing.T) {
	data := value.PackText("x")
	for _, tag := range []string{"myco/deploy", "salty/x", "my/salt/x", "two words", "größe"} {
		if err := (&Event{Tag: tag, Data: data}).Check(); err != nil {
			t.Errorf("%q: %v", tag, err)
		}
	}
	for _, tag := range []string{
		"", "salt", "salt/auth", "SALT/auth", "ſalt/auth", "/salt/auth", " salt/auth", "./salt/auth", "x/../salt/auth", "salt/../x", `salt\auth`,
		"\u200bsalt/auth", "x\nsalt/auth", "\xff", strings.Repeat("x", MaxEventTag+1),
	} {
		if (&Event{Tag: tag, Data: data}).Check() == nil {
			t.Errorf("%.40q was taken", tag)
		}
	}
	for name, event := range map[string]Event{
		"large":       {Tag: "t", Data: value.PackText(strings.Repeat("x", MaxEventData))},
		"not a value": {Tag: "t", Data: []byte{0x92}},
		"bad job":     {Tag: "t", Data: data, OfState: true, Job: "1/web1"},
	} {
		if event.Check() == nil {
			t.Errorf("%s was taken", name)
		}
	}
}
