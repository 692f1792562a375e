// Command keyward is the collection's one binary. It has every module and every command.
package main

import (
	"os"

	"keyward/internal/cli"
	"keyward/modules"
)

func main() {
	program := cli.Program{
		Version: modules.Version,
		Modules: modules.All(),
		Plugins: modules.Plugins(),
		Stdin:   os.Stdin,
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
	}
	os.Exit(program.Run(os.Args))
}
