package toolchain

import (
	"os"
	"syscall"
)

// WriteScript writes an executable file that can be run at once. A child forked
// by another goroutine during a plain write would make it "text file busy".
func WriteScript(path, contents string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(contents), 0o700)
}
