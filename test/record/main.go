// Command record runs a folder of cases on an installed Salt and stores Salt's answers beside them, in the
// format that Brine's tests replay.
//
//	go run ./test/record [-check] [-run REGEXP] [-salt-call PROGRAM] [-read FOLDER] [-timeout 2m] FOLDER
//
// It needs Linux, bubblewrap (bwrap) and Salt, and never fetches or builds any of them. It prints one line for each
// case: "same", "new" or "differs", the last with the old and new answers. It rewrites only the files in which an
// answer is new or differs, and sets their salt_version. With -check it writes nothing. The exit status is 0 on
// success, 1 if -check found a new or different answer, and 2 if the cases could not be run.
//
// # State cases
//
// Each subfolder of FOLDER that has a main.sls is a file root. Its SLS "main" is applied three times, first with
// test=True, on the minion "web". States work in the folder that the pillar key "root" names, which starts as a
// copy of the optional seed/. The optional pillar.json and grains.json add pillar and grains. For each run,
// expected.json gets the exit status, each state's result, order and whether it had changes, and the files left.
// Comments, times and the details of changes are left out, and the root's path is written <root>.
// test/states replays every such folder in its testdata.
//
// # Templates and function calls
//
// Each FOLDER/*.json whose "cases" have a "template" or a "call" is a list of cases:
//
//	{"about": "...", "pillar": {}, "grains": {}, "seed": {"motd": "hello\n"}, "cases": [
//	{"template": "{{ 1 + 1 }}"},
//	{"call": ["cmd.run_all", "cat <root>/motd"], "omit": ["stderr"]}
//	]}
//
// A template is rendered with Jinja on the minion "web1". Its "want" is the text, or null for an error. A file of
// templates may also have "opts" (minion settings) and "files" (the file root, as paths and contents).
// internal/language/render replays its testdata/salt.json; the "documents" in that file are not recorded again.
//
// A call is the words after salt-call, and runs on the minion "web" with a fresh <root> that holds "seed". Its
// "want" is the return value, without the key "pid" and the keys in "omit". A call that fails gets "fails": true,
// and no "want" if the answer is only a message. test/states replays testdata/calls/*.json.
//
// -run matches a state case's folder name, or FILE:NUMBER for a case in a list, counted from 1. After recording,
// run -check once: a case that differs then depends on time or chance, and needs "omit" or a rewrite.
//
// # What protects the host
//
// Salt runs masterless in a bubblewrap sandbox, in UTC and with umask 022, as a root user without capabilities.
// The sandbox has its own network (loopback only), processes, /dev and /tmp, and an empty environment. Of the host
// it sees, read-only, the system folders (/usr, /etc, /opt and the like), the installation that holds salt-call,
// and each -read folder. It does not see /run or /var, where the sockets of systemd and other daemons are. The only
// host files that it can write are <root> and Salt's root_dir, both in a temporary folder that is removed after
// the case. Metadata and FQDN grains are off. There is no way to run without the sandbox, so a case that installs
// a package, adds a user or starts a service fails here, and cannot be recorded. The sandbox guards against
// accidents: read cases from strangers before you run them.
//
// One run of Salt may take -timeout, print 8 MiB, use 4 GiB of address space in each process, and write files of
// 8 MiB each. A case may have, and may leave, 1,000 files with 8 MiB in all; that total is checked after
// each run, and not during it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "record:", err)
	if errors.Is(err, errDiffers) {
		os.Exit(1)
	}
	os.Exit(2)
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("record", flag.ContinueOnError)
	check := flags.Bool("check", false, "compare with the recorded answers, and write nothing")
	only := flags.String("run", "", "run only the cases whose names match this `regexp`")
	program := flags.String("salt-call", "salt-call", "the `program` to record")
	timeout := flags.Duration("timeout", 2*time.Minute, "the limit for one run of Salt")
	var readable []string
	flags.Func("read", "another `folder` that Salt needs to read, such as its Python", func(folder string) error {
		readable = append(readable, folder)
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("give one folder of cases, after the flags; see go doc ./test/record")
	}
	selected, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	box, err := newSandbox(*program, readable, *timeout)
	if err != nil {
		return err
	}
	r := &recorder{salt: box.run, selected: selected, check: *check, out: out}
	return r.recordFolder(ctx, flags.Arg(0))
}
