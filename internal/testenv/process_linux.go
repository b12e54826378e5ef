package testenv

import (
	"os/exec"
	"syscall"
)

// endWithParent keeps a test binary that is killed or times out from leaving servers behind.
func endWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
