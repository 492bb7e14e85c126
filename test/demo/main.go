// Command demo runs a master and three minions in a temporary folder, a few jobs on them, and the console.
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/config"
	"brine/test/rig"
)

func main() {
	t := &rig.Standalone{}
	defer t.Close()
	if len(os.Args) != 2 {
		t.Fatalf("usage: demo BIN_DIR")
	}
	bin, err := filepath.Abs(os.Args[1])
	if err != nil {
		t.Fatalf("%v", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	listen := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	fleet := rig.New(t, bin, "api: {listen: '"+listen+"', tls: false}")
	writeStates(fleet)
	fleet.Master.Start()
	ids := []string{"web1", "web2", "db1"}
	for _, id := range ids {
		minion := fleet.NewMinion(id)
		giveSettings(fleet, minion)
		minion.Start()
	}
	fmt.Printf("A master on %s and three minions are running in %s.\n", fleet.Address(), fleet.Dir)
	for _, id := range ids {
		rig.Until(t, id+" asks to join", func() bool { return fleet.KeyState(id) != "" })
	}
	show(fleet, "key", "list")
	show(fleet, "key", "accept", "-y", "*")
	show(fleet, "*", "test.ping")
	show(fleet, "web*", "cmd.run", "uname -sm")
	show(fleet, "*", "state.apply", "app")
	show(fleet, "status")

	user := api.NewUser{Name: "demo", Roles: []string{config.AdminRole}, Password: rand.Text()}
	if _, err := api.Post[api.User](ctx, fleet.Client(), "/v1/users", user); err != nil {
		t.Fatalf("cannot add the console's user: %v", err)
	}
	fmt.Printf("\nThe console is at http://%s/console/\n  user      %s\n  password  %s\n", listen, user.Name, user.Password)

	if cli.IsTerminal(os.Stdin) && cli.IsTerminal(os.Stdout) {
		fmt.Printf(suggestions, fleet.Master.Dir, bin)
		<-ctx.Done()
		fmt.Println()
	}
}

const suggestions = `
The fleet stays up until you press Ctrl-C. In another terminal, try:

  export BRINE_CONFIG_DIR=%s PATH=%s:$PATH
  ctl -G role:web grains.item os num_cpus
  ctl '*' cmd.run 'for i in 1 2 3; do echo step $i; sleep 1; done' --follow
  ctl '*' cmd.run 'sleep 1; uptime' -b 1 --failhard
  ctl db1 minion.restart
  ctl job list
  ctl events
  ctl doc cmd.run
`

func show(fleet *rig.Fleet, args ...string) {
	line := "ctl"
	for _, arg := range args {
		if strings.ContainsAny(arg, "* ") {
			arg = "'" + arg + "'"
		}
		line += " " + arg
	}
	fmt.Printf("\n$ %s\n%s", line, fleet.MustCtl(args...))
}
