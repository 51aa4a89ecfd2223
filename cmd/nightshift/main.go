// Command nightshift puts your own coding agents to work while you are away.
package main

import (
	"os"

	"nightshift/internal/cli"
)

func main() { os.Exit(cli.Main()) }
