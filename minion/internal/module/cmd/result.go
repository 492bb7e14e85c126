package cmd

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/internal/value"
	"brine/minion/internal/proc"
)

// report says what a function returns.
type report int

const (
	reportMerged report = iota
	reportStdout
	reportStderr
	reportRetcode
	reportAll
)

// stoppedRetcode is for a command that timed out, or was cancelled and gave 0.
const stoppedRetcode = 1

const survivorsNote = "[a process of this command did not die when killed; " +
	"it may be waiting for a disk or a file server]"

// conclude tells the call how the command went, and returns the function's value.
func (r *request) conclude(result proc.Result) value.Value {
	retcode := r.retcode(result)
	r.call.TimedOut = result.Ending == proc.TimedOut
	if result.Ending != proc.Finished || !r.options.IgnoreRetcode {
		r.call.Retcode = retcode
	}
	var status value.Value = value.Int(retcode)
	if r.command.Background && result.Ending == proc.Finished {
		status = value.None{}
	}
	var note string
	if result.Survivors {
		note = survivorsNote
	}

	switch r.report {
	case reportRetcode:
		return status
	case reportStderr:
		return r.present(result.Stderr, note)
	case reportAll:
		return value.NewMap().Set("pid", value.Int(result.PID)).Set("retcode", status).
			Set("stdout", r.present(result.Stdout, "")).Set("stderr", r.present(result.Stderr, note))
	default:
		return r.present(result.Stdout, note)
	}
}

func (r *request) retcode(result proc.Result) int {
	switch {
	case result.Ending == proc.TimedOut, result.Ending == proc.Cancelled && result.ExitCode == 0:
		return stoppedRetcode
	case result.Ending == proc.Finished && r.excuses(result):
		return 0
	default:
		return result.ExitCode
	}
}

// excuses reports whether one of the success_ arguments applies.
func (r *request) excuses(result proc.Result) bool {
	has := func(output proc.Output, texts []string) bool {
		return slices.ContainsFunc(texts, func(text string) bool {
			return text != "" && strings.Contains(proc.Decode(output.Data), text)
		})
	}
	return slices.Contains(r.options.successes, result.ExitCode) ||
		has(result.Stdout, r.options.SuccessStdout) || has(result.Stderr, r.options.SuccessStderr)
}

// present returns one stream for the result, and counts what was cut from it.
func (r *request) present(output proc.Output, note string) value.Value {
	if r.options.HideOutput {
		return value.Text("")
	}
	if output.Cut > 0 {
		output = withoutSplitCharacter(output)
	}
	text := proc.Decode(output.Data)
	switch {
	case output.Cut > 0:
		r.call.Truncated += output.Cut
		const cutNote = "[%d more bytes were cut; max_output_size is %d]"
		text = addLine(text, fmt.Sprintf(cutNote, output.Cut, r.command.MaxOutput))
	case r.options.Rstrip && utf8.ValidString(text): // Trimming would damage binary data.
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return value.TextOrBytes(addLine(text, note))
}

// withoutSplitCharacter moves the cut back to the start of a character, where
// that is all that keeps the output from being text.
func withoutSplitCharacter(output proc.Output) proc.Output {
	for tail := 1; tail < utf8.UTFMax && tail <= len(output.Data); tail++ {
		at := len(output.Data) - tail
		if !utf8.FullRune(output.Data[at:]) && utf8.Valid(output.Data[:at]) {
			return proc.Output{Data: output.Data[:at], Cut: output.Cut + int64(tail)}
		}
	}
	return output
}

func addLine(text, line string) string {
	if line == "" || text == "" || strings.HasSuffix(text, "\n") {
		return text + line
	}
	return text + "\n" + line
}
