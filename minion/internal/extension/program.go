package extension

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
)

const (
	// maxAnswer bounds a description, and the grains of one extension.
	maxAnswer = 1 << 20
	// maxVariable bounds an argument in the environment. Windows allows no more.
	maxVariable = 32_000
	// maxComplaint is how much of the end of stderr an error quotes.
	maxComplaint = 2 << 10
	// A new file cannot be run while a child that was forked during its writing still has it open.
	busyTries, busyPause = 50, 20 * time.Millisecond
)

// invocation is one run of an extension.
type invocation struct {
	words     []string
	input     *value.Map
	variables []string
	maxOutput int64
	timeout   time.Duration
	live      io.Writer
}

// run returns an error unless the program ended by itself, within its limits. Any exit status is a result.
func (m *Manager) run(ctx context.Context, tree *proc.Tree, e *entry, in invocation) (result proc.Result, err error) {
	if in.input == nil {
		in.input = value.NewMap()
	}
	in.input.Set("contract", value.Int(contract)).Set("id", value.Text(m.ID))
	command := proc.Command{
		Argv:      append([]string{m.programPath(e)}, in.words...),
		Env:       append(in.variables, "BRINE_CONTRACT="+strconv.Itoa(contract), "BRINE_ID="+m.ID),
		Stdin:     append(value.AppendJSON(nil, in.input, -1), '\n'),
		MaxOutput: in.maxOutput, Timeout: in.timeout, Live: in.live, QuietStdout: true,
	}
	for range busyTries {
		if result, err = tree.Run(ctx, command); !errors.Is(err, syscall.ETXTBSY) {
			break
		}
		time.Sleep(busyPause)
	}
	switch {
	case err != nil:
		return result, fmt.Errorf("it cannot be started, "+
			"so check its #! line and that the program named there is installed: %w", err)
	case ctx.Err() != nil:
		return result, ctx.Err()
	case result.Ending == proc.TimedOut:
		return result, fmt.Errorf("it did not answer `%s` within %v%s", in.words[0], in.timeout, complaint(result))
	case result.Ending == proc.Cancelled:
		return result, errors.New("it was stopped")
	case result.Signal != 0:
		return result, fmt.Errorf("it was ended by signal %d%s", result.Signal, complaint(result))
	case result.Stdout.Cut > 0:
		return result, fmt.Errorf("its output is over the limit of %d bytes", in.maxOutput)
	}
	return result, nil
}

func complaint(result proc.Result) string {
	text := bytes.TrimSpace(result.Stderr.Data)
	if len(text) == 0 {
		return ""
	}
	return ", and said: " + strings.ToValidUTF8(proc.Decode(text[max(len(text)-maxComplaint, 0):]), "\uFFFD")
}

func exitError(result proc.Result) error {
	if result.ExitCode == 0 {
		return nil
	}
	return fmt.Errorf("it exited with status %d%s", result.ExitCode, complaint(result))
}

// parseOutput prefers the exit status to the parser's error, since a crash explains bad output.
func parseOutput(result proc.Result) (value.Value, error) {
	parsed, err := value.ParseJSON(result.Stdout.Data)
	if err != nil && result.ExitCode != 0 {
		return nil, exitError(result)
	} else if err != nil {
		return nil, fmt.Errorf("its output is not one JSON value (%w); messages belong on stderr", err)
	}
	return parsed, nil
}

// ask runs a verb that has no arguments, and has to succeed quickly.
func (m *Manager) ask(ctx context.Context, tree *proc.Tree, e *entry, verb string) (proc.Result, error) {
	result, err := m.run(ctx, tree, e, invocation{words: []string{verb}, maxOutput: maxAnswer, timeout: m.Patience})
	if err == nil {
		err = exitError(result)
	}
	return result, err
}

// prepare gives every parameter to the program, with null for one that has no value.
func (e *entry) prepare(verb, name string, args function.Args) (invocation, error) {
	named, given := args.Named(), value.NewMap()
	in := invocation{words: []string{verb, name}, input: value.NewMap().Set("args", given)}
	for _, param := range e.description.Functions[name].params {
		argument, found := named.Get(param.Name)
		if !found {
			argument = value.None{}
		}
		if hasBytes(argument) {
			return in, fmt.Errorf("%s has bytes that are not UTF-8, which JSON cannot hold: encode them, "+
				"as with base64", param.Name)
		}
		if given.Set(param.Name, argument); !e.description.Environment {
			continue
		}
		text := asVariable(argument)
		if len(text) > maxVariable || strings.ContainsRune(text, 0) {
			return in, fmt.Errorf("%s cannot go in the environment: the limit is %d bytes, without NUL", param.Name,
				maxVariable)
		}
		in.variables = append(in.variables, "BRINE_ARG_"+strings.ToUpper(param.Name)+"="+text)
	}
	return in, nil
}

func asVariable(argument value.Value) string {
	switch argument := argument.(type) {
	case value.None:
		return ""
	case value.Text:
		return string(argument)
	case value.Bytes:
		return string(argument)
	default:
		return string(value.AppendJSON(nil, argument, -1))
	}
}

func hasBytes(argument value.Value) bool {
	switch argument := argument.(type) {
	case value.Bytes:
		return !utf8.ValidString(string(argument))
	case *value.List:
		return slices.ContainsFunc(argument.Items, hasBytes)
	case *value.Map:
		for key, item := range argument.All() {
			if hasBytes(key) || hasBytes(item) {
				return true
			}
		}
	}
	return false
}
