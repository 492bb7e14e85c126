package jobrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"brine/internal/function"
	"brine/minion/internal/module"

	"github.com/rs/zerolog"

	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/registry"
	"brine/proto"
)

// Admit returns why a job may not run its function now, or nil. It is not asked about what that function calls.
type Admit func(context.Context, *function.Spec) error

// Invoke binds a call's words and runs its function. Whatever the function does,
// a panic too, comes back as a result. call must have its Tree. admit may be nil.
func Invoke(
	ctx context.Context, functions *registry.Registry, admit Admit, request jobs.Call, call *module.Call,
	log zerolog.Logger,
) (result jobs.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error().Str("fun", request.Function).Str("panic", fmt.Sprint(cause)).
				Str("stack", string(debug.Stack())).Msg("a function panicked")
			result = Verdict(jobs.Failed, fmt.Sprintf(
				"%s failed on a fault in Brine: %v. The minion's log has the details.", request.Function, cause))
		}
	}()
	called := functions.Get(request.Function)
	if called == nil {
		return Verdict(jobs.Failed, functions.Unknown(request.Function).Error())
	}
	if admit != nil && !call.OnHost {
		if err := admit(ctx, &called.Spec); err != nil {
			return Verdict(jobs.Failed, err.Error())
		}
	}
	args, err := called.BindCall(request)
	if err != nil {
		return Verdict(jobs.Failed, err.Error())
	}
	returned, err := called.Run(ctx, call, args)
	switch {
	case err != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()):
		returned = value.Text(context.Cause(ctx).Error())
	case err != nil:
		returned = value.TextOrBytes(err.Error())
	}
	result = jobs.Result{State: jobs.Succeeded, Retcode: call.Retcode, Truncated: call.Truncated}
	var packErr error
	if result.Return, packErr = value.Pack(returned); packErr == nil && len(result.Return) > proto.MaxReturn {
		packErr = fmt.Errorf("it has %d bytes, and the limit is %d", len(result.Return), proto.MaxReturn)
	}
	if packErr != nil {
		result.Return = value.PackText(fmt.Sprintf("%s ended with return code %d, but its result cannot be sent: %v",
			request.Function, call.Retcode, packErr))
	}
	switch {
	case call.TimedOut:
		return withState(result, jobs.TimedOut)
	case err != nil || packErr != nil || call.Retcode != 0:
		return withState(result, jobs.Failed)
	default:
		return result
	}
}

// Verdict returns a result whose return value is a sentence that says what became of the job.
func Verdict(state jobs.State, why string) jobs.Result {
	return jobs.Result{State: state, Retcode: 1, Return: value.PackText(why)}
}

// withState gives a result a state other than success, and with it a return code other than 0.
func withState(result jobs.Result, state jobs.State) jobs.Result {
	result.State, result.Retcode = state, cmp.Or(result.Retcode, 1)
	return result
}
