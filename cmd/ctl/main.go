// Command ctl is the operator's client of the Brine master.
package main

import (
	"os"

	"brine/internal/ctl"
)

func main() { os.Exit(ctl.Main(os.Args)) }
