package runner

import (
	"strings"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/suggest"
	"brine/jobs"
	"brine/master/internal/store"
)

// Kind tells runners from wheel functions. It starts the function's name in a job, as in runner.manage.up.
type Kind string

// The kinds.
const (
	Runner Kind = "runner"
	Wheel  Kind = "wheel"
)

// Tag returns what the tags of a job's events start with.
func (k Kind) Tag(jid jobs.ID) string {
	if k == Wheel {
		return "salt/wheel/" + string(jid)
	}
	return "salt/run/" + string(jid)
}

// Request asks for a function to be run on the master.
type Request struct {
	Kind Kind
	Call jobs.Call
}

// JobFunction returns the function's name as jobs and events have it.
func (r Request) JobFunction() string { return string(r.Kind) + "." + r.Call.Function }

// call is a request whose function has been found, and whose arguments are bound.
type call struct {
	Request
	module   *Module
	function *function.Function[*Host]
	args     function.Args
	// host and audit are set once the caller is authorised.
	host  *Host
	audit store.Audit
}

func (e *Executor) bind(request Request) (*call, error) {
	if err := request.Call.Validate(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	name, modules := request.Call.Function, e.modules[request.Kind]()
	for i := range modules {
		if instead, found := modules[i].Unsupported[name]; found {
			return nil, api.Errorf(api.CodeInvalid, "%s", instead)
		}
		if found := modules[i].Functions.Find(name); found != nil {
			args, err := found.BindCall(request.Call)
			if err != nil {
				return nil, api.Errorf(api.CodeInvalid, "%v", err)
			}
			return &call{Request: request, module: &modules[i], function: found, args: args}, nil
		}
	}
	if request.Kind == Runner && e.specOf(Request{Kind: Wheel, Call: request.Call}) != nil {
		instead := "call it with the client wheel of Salt's API"
		if strings.HasPrefix(name, "key.") {
			instead = "use `ctl key`, or " + instead
		}
		return nil, api.Errorf(api.CodeInvalid, "'%s' is a wheel function, not a runner: %s", name, instead)
	}
	names, hint := modules.Table().Names(), "`ctl doc --runners` lists the runners that are"
	if request.Kind == Wheel {
		hint = "The wheel functions are " + strings.Join(names, ", ")
	} else if nearest, found := suggest.Nearest(name, names); found {
		hint = "The nearest runner is " + nearest
	}
	return nil, api.Errorf(api.CodeInvalid, "'%s' is not available. %s", name, hint)
}
