package cmd

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

// Params returns the arguments that say how a command runs, such as cwd, env and runas.
func Params() []function.Param { return append(runOptions(), cwdParam()) }

// Prepared runs one command for another part of the minion, as cmd.run_all or cmd.script would.
type Prepared struct {
	request *request
	tempDir string
}

// Prepare checks the arguments of a call whose Spec has all of Params.
func Prepare(options Options, call *registry.Call) (*Prepared, error) {
	request, err := module{options}.newRequest(call, reportAll)
	if err != nil {
		return nil, err
	}
	return &Prepared{request, options.TempDir}, nil
}

// Outcome is how a command went.
type Outcome struct {
	// Report is what cmd.run_all returns.
	Report *value.Map
	// Retcode is 0 for a status that counts as a success, and never for a command that was stopped.
	Retcode int
	Ending  proc.Ending
	// Stdout is there even if the Report hides it.
	Stdout string
}

// Run runs a command.
func (p *Prepared) Run(ctx context.Context, text string) (Outcome, error) {
	return p.outcome(p.request.runText(ctx, text))
}

// RunScript runs a copy of a script.
func (p *Prepared) RunScript(ctx context.Context, script Script) (Outcome, error) {
	return p.outcome(p.request.runScript(ctx, script, p.tempDir))
}

func (p *Prepared) outcome(result proc.Result, err error) (Outcome, error) {
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{
		Report: p.request.conclude(result).(*value.Map), Retcode: p.request.retcode(result),
		Ending: result.Ending, Stdout: proc.Decode(result.Stdout.Data),
	}, nil
}
