//go:build linux

package manual

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"brine/test/rig"
)

// The tutorial's sh blocks are run in order. A text block after one is what that must print; without one, it must
// print nothing. A comment on the line above a block changes how it is run.
const (
	// skipMark is for building and cleaning up, which the test does itself.
	skipMark = "<!-- test: skip -->"
	// repeatMark is for a command that the reader repeats until the daemons have caught up.
	repeatMark = "<!-- test: repeat -->"
)

// varying lists what differs from run to run in the programs' output, each with its replacement.
var varying = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?m) +$`), ""},
	{regexp.MustCompile(`(\S)  +`), "$1 "}, // The width of a column.
	{regexp.MustCompile(`\d{20} [\d-]{10} [\d:]{8} \S+`), "JID CREATED USER"},
	{regexp.MustCompile(`\d{20}`), "JID"},
	{regexp.MustCompile(`Started: [\d:.]+`), "Started: TIME"},
	{regexp.MustCompile(`(Duration|Total run time): [\d.]+ m?s`), "$1: DURATION"},
	{regexp.MustCompile(`yes .* 127\.0\.0\.1:\d+`), "yes SEEN VERSION SIGN-INS ADDRESS"},
}

func withoutVarying(output string) string {
	for _, part := range varying {
		output = part.pattern.ReplaceAllString(output, part.with)
	}
	return output
}

// terminal stands for the reader's one shell.
type terminal struct {
	t *testing.T
	// setup has the cd and export commands so far, which each new shell repeats.
	setup string
}

func (term *terminal) begin(script string) *rig.Command {
	return rig.Begin(term.t, "", "env", "PATH="+bin+":"+os.Getenv("PATH"), "sh", "-ec", term.setup+script)
}

// run runs a block. It starts the commands that end in & by themselves, so that they end with the test.
func (term *terminal) run(script string) rig.Result {
	var foreground, setup string
	var background []string
	for line := range strings.Lines(script) {
		if command, found := strings.CutSuffix(line, " &\n"); found {
			background = append(background, command)
			continue
		}
		foreground += line
		if strings.HasPrefix(line, "cd ") || strings.HasPrefix(line, "export ") {
			setup += line
		}
	}
	result := term.begin("exec 2>&1\n" + foreground).Wait()
	term.setup += setup
	for _, command := range background {
		daemon := term.begin("exec " + command)
		term.t.Cleanup(func() {
			daemon.Signal(os.Kill)
			daemon.Wait()
		})
	}
	return result
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	term := &terminal{t: t, setup: "export HOME='" + home + "'\numask 022\ncd\n"}
	here := strings.NewReplacer(
		"/home/you", home,
		"14505", strconv.Itoa(rig.FreePort(t)),
		"14506", strconv.Itoa(rig.FreePort(t)))

	blocks := readPage(t, "docs/tutorial.md").blocks
	compared := 0
	for i, b := range blocks {
		if b.language != "sh" || b.above == skipMark {
			continue
		}
		var want string
		if i+1 < len(blocks) && blocks[i+1].language == "text" {
			want = withoutVarying(here.Replace(blocks[i+1].text))
			compared++
		}
		var got rig.Result
		matches := func() bool {
			got = term.run(here.Replace(b.text))
			return got.Status == 0 && withoutVarying(got.Stdout) == want
		}
		deadline := time.Now().Add(rig.Patience / 2)
		var matched bool
		rig.Until(t, "the block has run", func() bool {
			matched = matches()
			return matched || b.above != repeatMark || time.Now().After(deadline)
		})
		if !matched {
			t.Fatalf("docs/tutorial.md:%d:\n%sexited with %d and printed\n%s\nbut the page shows\n%s\nThe logs:\n%s",
				b.line, b.text, got.Status, withoutVarying(got.Stdout), want, term.run("tail ./*.log\n").Stdout)
		}
	}
	if compared == 0 {
		t.Fatal("the tutorial shows no output")
	}
}
