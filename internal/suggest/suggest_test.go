package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	long := strings.Repeat("a", MaxWord+1)
	known := []string{"id", "cwd", "env", "timeout", "master", "master_port", "größe", "cmd.run", "cmd.run_all", long}
	for word, want := range map[string]string{
		"timeout": "timeout", "timout": "timeout", "TIMEOUT": "timeout", "tmieuot": "",
		"cdw": "cwd", "ID": "id", "masterport": "master_port", "mastr": "master",
		"große": "größe", "cmd.runall": "cmd.run_all", "cmd.rnu": "cmd.run",
		"": "", "x": "", "ip": "", "LANG": "", "banana": "", long: "",
	} {
		if got, ok := Nearest(word, known); got != want || ok != (want != "") {
			t.Errorf("Nearest(%.20q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}

func TestEarlierNameWinsATie(t *testing.T) {
	if got, _ := Nearest("cat", []string{"car", "cap"}); got != "car" {
		t.Errorf("got %q, want car", got)
	}
}
