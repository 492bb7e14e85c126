package registry

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
)

// These remain only until every module has its structs.

// Call is module.Call.
type Call = module.Call

// Function reads its arguments by name. oldstate.Functions turns it into a module.Function.
type Function struct {
	function.Spec
	Run func(ctx context.Context, call *Call) (value.Value, error)
}
