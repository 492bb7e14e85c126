package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"brine/internal/function"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

func TestDeclarationsHaveHelpAndWorkingExamples(t *testing.T) {
	for _, group := range declared().groups() {
		for _, spec := range group.specs {
			name := spec.Name + group.suffix
			if spec.Help == "" {
				t.Errorf("%s has no Help", name)
			}
			for _, param := range spec.Labelled("") {
				if param.Help == "" {
					t.Errorf("%s: the argument %s has no help", name, param.Name)
				}
			}
			// A function that needs no argument passes without an example.
			check := checkCommandLine
			if group.isStates() {
				check = checkState
			}
			if err := check(spec); err != nil {
				t.Errorf("%s needs an Example that works, and has %q: %v", name, spec.Example, err)
			}
		}
	}
}

// shellPiece matches a text in quotes, a run of characters that a shell leaves alone, or any other character.
var shellPiece = regexp.MustCompile(`'[^']*'|"[^"$\\` + "`" + `]*"|[^\s'"\\|&;<>()$#` + "`" + `]+|(?s:.)`)

// shellWords splits a command line. It refuses what a shell would act on, since a reader will paste the example.
func shellWords(line string) (words []string, err error) {
	afterSpace := true
	for _, piece := range shellPiece.FindAllString(line, -1) {
		switch {
		case piece == " ":
			afterSpace = true
			continue
		case len(piece) == 1 && strings.ContainsAny(piece, "\n\t'\"\\|&;<>()$#`"):
			return nil, fmt.Errorf("a shell would act on %q: put it in single quotes", piece)
		case piece[0] == '\'' || piece[0] == '"':
			piece = piece[1 : len(piece)-1]
		}
		if afterSpace {
			words, afterSpace = append(words, ""), false
		}
		words[len(words)-1] += piece
	}
	return words, nil
}

func checkCommandLine(spec *function.Spec) error {
	words, err := shellWords(spec.Example)
	if err == nil {
		_, err = spec.Bind(words)
	}
	return err
}

// checkState binds the SLS that the reference shows.
func checkState(spec *function.Spec) error {
	if spec.ExampleSLS() == "" {
		return errors.New("it must be a YAML map of arguments, such as {name: /etc/motd}")
	}
	document, err := yamlvalue.ParseTree(spec.ExampleSLS())
	if err != nil {
		return err
	}
	declaration := document.Entries[0]
	arguments := value.NewMap().Set("name", declaration.Key.Value)
	for _, item := range declaration.Item.Entries[0].Item.Items {
		argument := item.Entries[0]
		// The example of a state that waits may show what it waits for.
		if !slices.Contains([]string{"require", "watch", "onchanges"}, argument.Key.Text) {
			arguments.Put(argument.Key.Value, argument.Item.Value)
		}
	}
	taken, findings := spec.Sift(arguments, nil)
	if len(findings) > 0 {
		return errors.New(findings[0].Text)
	}
	_, err = spec.BindValues(nil, taken)
	return err
}

func TestWrongExamplesAreFound(t *testing.T) {
	all := withModule("thing")
	for example, works := range map[string]bool{
		`'a b' size="3"`: true, `'a; $b'`: true, "": false, "a size=0": false, "a;b": false, "'a": false, `"$a"`: false,
	} {
		spec := all.functions.specs[0]
		spec.Example = example
		if err := checkCommandLine(spec); (err == nil) != works {
			t.Errorf("the command line %s: %v", example, err)
		}
	}
	for example, works := range map[string]bool{
		"{size: 1, watch: [file: a]}": true, "": false, "a": false, "{sise: 1}": false, "{size: x}": false,
		"{jail: a}": false,
	} {
		spec := all.states.specs[0]
		spec.Example = example
		if err := checkState(spec); (err == nil) != works {
			t.Errorf("the state %s: %v", example, err)
		}
	}
}
