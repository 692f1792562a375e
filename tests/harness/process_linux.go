package harness

import "syscall"

// dieWithParent leaves nothing running when a test binary is killed or times out.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
