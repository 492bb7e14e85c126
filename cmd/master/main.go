// Command master is the Brine master.
package main

import (
	"os"

	"brine/master"
)

func main() { os.Exit(master.Main(os.Args[1:])) }
