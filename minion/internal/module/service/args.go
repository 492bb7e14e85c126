package service

import (
	"time"

	"brine/internal/function"
	"brine/minion/internal/system/services"
)

type nameArgs struct {
	Name string `arg:"name,required" help:"The service."`

	name services.Name
}

func (a *nameArgs) Check() (err error) {
	a.name, err = services.ParseName(a.Name)
	return err
}

type changeArgs struct {
	nameArgs
	NoBlock bool `arg:"no_block" help:"With systemd or Windows, do not wait for a start or stop to end."`
}

type unmaskArgs struct {
	Unmask        bool `arg:"unmask" help:"With systemd, first remove a mask."`
	UnmaskRuntime bool `arg:"unmask_runtime" help:"With systemd, first remove a runtime mask."`
}

func (a unmaskArgs) masks() services.Unmask {
	return services.Unmask{Lasting: a.Unmask, Runtime: a.UnmaskRuntime}
}

type jailArgs struct {
	Jail string `arg:"jail,option" help:"On FreeBSD, the jail that has the service."`
}

func (a jailArgs) scope() services.Scope { return services.Scope{Jail: a.Jail} }

type scopeArgs struct {
	Root function.Path `arg:"root,option" help:"With systemd, the root folder of another system."`
	jailArgs
}

func (a scopeArgs) scope() services.Scope { return services.Scope{Root: string(a.Root), Jail: a.Jail} }

type waitArgs struct {
	Timeout time.Duration `arg:"timeout,option" min:"0" max:"86400" help:"Seconds to wait; by default 90 on Windows, and no limit elsewhere."`
	jailArgs
}
