//go:build !linux

package pulumicli

import "syscall"

func endWithParent(*syscall.SysProcAttr) {}
