// Command minion is the Brine minion.
package main

import (
	"os"

	"brine/minion"
)

func main() { os.Exit(minion.Main(os.Args)) }
