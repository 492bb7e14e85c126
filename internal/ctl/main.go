// Package ctl is the operator's command line, a client of the master's API. Main runs it.
//
// Each command is a method of app that returns a cobra.Command, and is listed in main.go. Wrap its body in app.action,
// which connects to the master and turns errors into exit statuses. Results go to app.out, and anything else through
// cli.Notef.
package ctl

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/output"
)

// app is the flags that every command has, and what they lead to.
type app struct {
	dir         string
	master      string
	trust       trustFlags
	outputFlags cli.OutputFlags

	// These are set for a command's run.
	ctx    context.Context
	client *api.Client
	out    cli.Output
	stdin  *bufio.Reader
	// typed is the command line that calls this program again on the same master, for hints.
	typed string
}

// Main runs the command line, given whole as in os.Args, and returns its exit status.
func Main(argv []string) int {
	a, args := &app{typed: "ctl"}, argv[1:]
	var root *cobra.Command
	switch name := cli.ProgramName(argv[0]); name {
	case "salt":
		root, a.typed = rename(a.publishCommand(), name), "brine-ctl"
	case "salt-key":
		root = rename(a.keyCommand(), name)
	case "salt-run":
		root = rename(a.runnerCommand(), name)
	case "salt-cp":
		root, a.typed, args = rename(a.copyCommand(), name), "brine-ctl", saltCopyArgs(args)
	default:
		root, a.typed = rename(a.publishCommand(), name), name
		if !namesMinion(args) {
			root.AddCommand(a.grainsCommand())
			root.AddCommand(a.keyCommand(), a.jobCommand(), a.statusCommand(), a.eventsCommand(),
				a.runnerCommand(), a.docCommand(), a.copyCommand(), a.backupCommand(), a.lintCommand(),
				a.loginCommand(), a.logoutCommand(), a.whoamiCommand(), a.userCommand(), a.accessTokenCommand(),
				a.auditCommand())
		} else {
			root.CompletionOptions.DisableDefaultCmd = true
		}
	}
	a.addCommonFlags(root)
	return cli.Run(root, args)
}

func rename(command *cobra.Command, name string) *cobra.Command {
	_, arguments, _ := strings.Cut(command.Use, " ")
	command.Use = strings.TrimSpace(name + " " + arguments)
	return command
}

func (a *app) addCommonFlags(root *cobra.Command) {
	cli.AddConfigFlag(root, &a.dir)
	a.outputFlags.Add(root)
	flags := root.PersistentFlags()
	flags.StringVar(&a.master, "master", "", "use the master at `URL`, once logged in")
	flags.StringVar(&a.trust.authorities, "cacert", "", "trust the certificates in `FILE` for that master")
	flags.StringVar(&a.trust.finger, "cert-finger", "",
		"trust only the certificate with this `FINGERPRINT` for that master")
}

// namesMinion reports whether a flag such as -L makes the first word a target, even if it is also the name of a
// command.
func namesMinion(args []string) bool {
	// Most command lines have no such flag, and need not be parsed twice.
	if !slices.ContainsFunc(args, func(arg string) bool { return arg == "-L" || arg == "--list" }) {
		return false
	}
	a := &app{}
	probe := a.publishCommand()
	a.addCommonFlags(probe)
	probe.SetGlobalNormalizationFunc(cli.OtherSpellings)
	probe.SetErr(io.Discard)
	if probe.ParseFlags(args) != nil || !probe.Flags().Changed("list") {
		return false
	}
	words := probe.Flags().Args()
	if len(words) == 0 || strings.HasPrefix(words[0], "__complete") {
		return false
	}
	isFunction := len(words) > 1 && strings.Contains(words[1], ".")
	if words[0] == "cp" {
		// `ctl cp -L a.example,b.example FILE DEST` has a dot there too.
		return isFunction && slices.Index(args, "cp") > max(slices.Index(args, "-L"), slices.Index(args, "--list"))
	}
	return isFunction || probe.Flags().Changed("preview-target")
}

// action adapts the body of a command that talks to the master.
func (a *app) action(run func(args []string) error) func(*cobra.Command, []string) error {
	return a.standalone(func(args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		defer a.client.Close()
		a.client.Notice = func(text string) { cli.Notef("%s", output.EscapeLine(text)) }
		return run(args)
	})
}

// standalone is action for a command that makes its own client.
func (a *app) standalone(run func(args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) (err error) {
		if a.out, err = a.outputFlags.Open(); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second Ctrl-C ends the program at once, whatever the first one interrupted.
		context.AfterFunc(ctx, stop)
		a.ctx = ctx
		if err := run(args); err != nil {
			return a.withStatus(err)
		}
		return a.out.Finish()
	}
}

func (a *app) connect() error {
	if address, err := a.remoteAddress(); err != nil {
		return err
	} else if address != "" {
		return a.connectRemotely(address)
	}
	socket, err := config.MasterSocket(a.dir)
	if errors.Is(err, fs.ErrPermission) {
		return cli.Errorf(cli.Denied, "%w: run this as root or as the master's user", err)
	}
	if err != nil {
		return cli.ReportConfig(nil, err)
	}
	if a.dir != "" {
		a.typed += " -c " + shellWord(a.dir)
	}
	a.client = api.NewClient(socket)
	return nil
}

func shellWord(word string) string {
	if !strings.ContainsAny(word, " \t\n'\"\\$`&|;<>()*?[]#~!{}") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// withStatus gives an error the exit status that the manual promises for it.
func (a *app) withStatus(err error) error {
	var refusal *api.Error
	var unreachable *api.UnreachableError
	switch {
	case err == nil || errors.As(err, new(*cli.Error)):
		return err
	case a.ctx.Err() != nil:
		return cli.Errorf(cli.Interrupted, "interrupted")
	case errors.As(err, new(*api.UntrustedError)):
		return cli.Errorf(cli.Unreachable, "%w\nIf the master logged that fingerprint at its start, "+
			"log in with --cert-finger and that; or give its certificate with --cacert.", err)
	case errors.As(err, &unreachable):
		return cli.Errorf(cli.Unreachable,
			"%w\nStart the master, or name its configuration folder with -c or its URL with --master.", err)
	case !errors.As(err, &refusal):
		return err
	}
	status := cli.Failed
	switch refusal.Code {
	case api.CodeInvalid:
		status = cli.Usage
	case api.CodeDenied, api.CodeUnauthenticated, api.CodeTooMany:
		status = cli.Denied
	case api.CodeNoMatch, api.CodeNotFound:
		status = cli.NoMatch
	case api.CodeStopping, api.CodeUnavailable, api.CodeUncertain:
		status = cli.Unreachable
	}
	return &cli.Error{Status: status, Cause: err}
}
