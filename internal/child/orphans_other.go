//go:build !linux

package child

import "syscall"

// AdoptOrphans does nothing here: the system's first process reaps orphans.
func AdoptOrphans() {}

func dieWithParent(*syscall.SysProcAttr) {}
