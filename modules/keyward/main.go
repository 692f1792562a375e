// Command keyward is the collection's one binary. It has every module and every command.
package main

import (
	"os"
	"runtime/debug"

	"keyward/internal/cli"
	"keyward/modules"
)

func main() {
	// A task is short and its estate stays in use, so collecting garbage often gains little.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(200 << 20)

	program := cli.Program{
		Version: modules.Version,
		Modules: modules.All(),
		Plugins: modules.Plugins(),
		Stdin:   os.Stdin,
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
	}
	status := program.Run(os.Args)
	// The action plugin reads until these are closed, and so need not wait for the process to be torn down.
	_, _ = os.Stdout.Close(), os.Stderr.Close()
	os.Exit(status)
}
