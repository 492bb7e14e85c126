package manual

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"brine/internal/catalog"
	"brine/test/rig"
)

var (
	// shellWord matches a quoted text, a comment, an operator or a bare word.
	shellWord = regexp.MustCompile(`#.*|2>|[|;&<>()]|(?:'[^']*'|"[^"]*"|[^\s|;&<>()'"])+`)
	program   = regexp.MustCompile(`^(?:brine-)?(ctl|master|minion)$`)
	// helpFlag matches a flag in a program's help: its short and long name, and the name of its value.
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?`)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z]`)

	dottedName = regexp.MustCompile(`^[a-z_]+\.[a-z_0-9]+$`)
	// stateKey matches a state's function in an SLS file, or the function of a reaction.
	stateKey = regexp.MustCompile(`(?m)^  ([a-z_]+(?:\.[a-z_0-9]+)+)(?::|$)`)
	// calledFunction matches a function that a template, the schedule or the mine calls.
	calledFunction = regexp.MustCompile(`(?:salt\['|\b(?:fun|function|mine_function): )([a-z_]+\.[a-z_0-9]+)`)
	// configHeader matches the comment that opens an example of a configuration file.
	configHeader = regexp.MustCompile(`^# .*/etc/brine/(master|minion)\b`)
)

// exampleFunctions are the functions of examples/extensions that the manual calls.
var exampleFunctions = []string{"greet.hello"}

// help is what a command's --help lists.
type help struct {
	commands []string
	// takesValue has an entry for each flag.
	takesValue map[string]bool
}

// checker looks up the names in the code blocks of the manual.
type checker struct {
	t     *testing.T
	helps map[string]help
	// place is the file and line of the block that is being checked.
	place string
	// seen counts the names of each kind, so that a pattern which stops matching is noticed.
	seen map[string]int
}

func (c *checker) expect(kind, name string, exists bool) {
	c.t.Helper()
	c.seen[kind]++
	if !exists {
		c.t.Errorf("%s: there is no %s %q", c.place, kind, name)
	}
}

func (c *checker) function(name string) {
	c.expect("function", name, catalog.Functions().Find(name) != nil || slices.Contains(exampleFunctions, name))
}

func (c *checker) runner(name string) { c.expect("runner", name, catalog.Runners().Find(name) != nil) }

func (c *checker) help(command string) help {
	if known, found := c.helps[command]; found {
		return known
	}
	words := strings.Fields(command)
	words[0] = filepath.Join(bin, words[0])
	text := rig.Run(c.t, append(words, "--help")...).Stdout
	h := help{takesValue: map[string]bool{}}
	for _, match := range helpFlag.FindAllStringSubmatch(text, -1) {
		h.takesValue[match[1]], h.takesValue[match[2]] = match[3] != "", match[3] != ""
	}
	_, commands, _ := strings.Cut(text, "Available Commands:")
	for _, match := range helpCommand.FindAllStringSubmatch(commands, -1) {
		h.commands = append(h.commands, match[1])
	}
	c.helps[command] = h
	return h
}

// shell checks each call of ctl, master or minion in a line of shell.
func (c *checker) shell(line string) {
	var words []string
	for _, word := range append(shellWord.FindAllString(line, -1), ";") {
		if word != "2>" && !strings.ContainsAny(word[:1], "#|;&<>()") {
			words = append(words, word)
			continue
		}
		if len(words) > 0 && program.MatchString(words[0]) {
			c.command(program.FindStringSubmatch(words[0])[1], words[1:])
		}
		words = nil
	}
}

func (c *checker) command(command string, words []string) {
	var arguments []string
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		word, h := words[i], c.help(command)
		switch {
		case len(word) > 1 && word[0] == '-':
			name, _, hasValue := strings.Cut(word, "=")
			takesValue, exists := h.takesValue[name]
			c.expect("flag", command+" "+name, exists)
			if takesValue && !hasValue {
				i++
			}
		case len(arguments) == 0 && slices.Contains(h.commands, word):
			command += " " + word
		default:
			arguments = append(arguments, word)
		}
	}
	switch {
	case len(arguments) == 0:
	case command == "ctl" && len(arguments) == 1:
		c.expect("command", "ctl "+arguments[0], slices.Contains(words, "--preview-target"))
	case command == "ctl":
		c.function(arguments[1])
	case command == "minion call":
		c.function(arguments[0])
	case command == "ctl run":
		c.runner(arguments[0])
	case command == "ctl doc" && dottedName.MatchString(arguments[0]):
		all := []catalog.List{catalog.Functions(), catalog.States(), catalog.Runners()}
		c.expect("function", arguments[0], slices.ContainsFunc(all, func(list catalog.List) bool {
			return list.Find(arguments[0]) != nil
		}))
	default:
		// A command that has subcommands takes no other argument.
		c.expect("command", command+" "+arguments[0], len(c.help(command).commands) == 0)
	}
}

// sls checks the states and functions that YAML and Jinja name.
func (c *checker) sls(text string) {
	for _, match := range calledFunction.FindAllStringSubmatch(text, -1) {
		c.function(match[1])
	}
	if strings.Contains(text, "mine_functions:") {
		for _, match := range stateKey.FindAllStringSubmatch(text, -1) {
			c.function(match[1])
		}
		return
	}
	for _, match := range stateKey.FindAllStringSubmatch(text, -1) {
		switch kind, name, _ := strings.Cut(match[1], "."); kind {
		case "local":
			c.function(name)
		case "runner":
			c.runner(name)
		default:
			c.expect("state", match[1], catalog.States().Find(match[1]) != nil)
		}
	}
}

// configuration asks the daemon's own check whether it knows each key. Values are not judged, since examples have
// placeholders, and name files that are not here.
func (c *checker) configuration(daemon, text string) {
	dir := c.t.TempDir()
	rig.WriteFile(c.t, filepath.Join(dir, daemon), "root_dir: .\n")
	rig.WriteFile(c.t, filepath.Join(dir, daemon+".d", "example.conf"), text)
	result := rig.Run(c.t, filepath.Join(bin, daemon), "check", "-c", dir)
	c.seen["setting"]++
	if strings.Contains(result.Stderr, "unknown key") {
		c.t.Errorf("%s: %s", c.place, result.Stderr)
	}
}

func TestExamplesUseNamesThatExist(t *testing.T) {
	t.Parallel()
	c := &checker{t: t, helps: map[string]help{}, seen: map[string]int{}}
	for _, p := range allPages(t) {
		// The changelog tells of the past, and the guide for contributors adds a module that does not exist.
		if p.path == "CHANGELOG.md" || p.path == "CONTRIBUTING.md" {
			continue
		}
		for _, b := range p.blocks {
			c.place = fmt.Sprintf("%s:%d", p.path, b.line)
			switch header := configHeader.FindStringSubmatch(b.text); {
			case header != nil:
				c.configuration(header[1], b.text)
				c.sls(b.text)
			case b.language == "yaml" || b.language == "jinja":
				c.sls(b.text)
			case b.language == "sh":
				c.sls(b.text)
				for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", " ")) {
					c.shell(line)
				}
			}
		}
	}
	for _, kind := range []string{"command", "flag", "function", "state", "runner", "setting"} {
		if c.seen[kind] == 0 {
			t.Errorf("no %s was found in any example", kind)
		}
	}
}
