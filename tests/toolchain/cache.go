// Package toolchain finds or builds the programs that the tests and the demo run.
//
// Each is installed once into the user's cache directory, under a name derived
// from its pin. Any number of processes may ask for the same one at once.
package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// CacheVariable names the environment variable that moves the cache.
const CacheVariable = "READYWATCH_TOOL_CACHE"

const lockPollInterval = 200 * time.Millisecond

// cached returns the cache entry called name. If there is none, fill makes it
// in a staging directory, so that an interrupted install is never taken for a whole one.
func cached(ctx context.Context, name string, fill func(staging string) error) (string, error) {
	dir, err := entryPath(name)
	if err != nil || exists(dir) {
		return dir, err
	}
	return dir, locked(ctx, dir, func() error {
		if exists(dir) {
			return nil
		}
		staging := dir + ".partial"
		if err := os.RemoveAll(staging); err != nil {
			return err
		}
		defer os.RemoveAll(staging)
		if err := os.Mkdir(staging, 0o755); err != nil {
			return err
		}
		if err := fill(staging); err != nil {
			return err
		}
		return os.Rename(staging, dir)
	})
}

func entryPath(name string) (string, error) {
	base := os.Getenv(CacheVariable)
	if base == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w: set %s to a directory for the test tools", err, CacheVariable)
		}
		base = filepath.Join(user, "readywatch")
	}
	base, err := filepath.Abs(filepath.Join(base, runtime.GOOS+"-"+runtime.GOARCH))
	if err != nil {
		return "", err
	}
	return filepath.Join(base, name), os.MkdirAll(base, 0o755)
}

// locked runs work while no other process or goroutine works on the same entry.
func locked(ctx context.Context, entry string, work func() error) error {
	lock := flock.New(entry + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
		return fmt.Errorf("waiting for another process to install %s: %w", entry, err)
	}
	defer lock.Close()
	return work()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// digest shortens everything that decides an entry's contents to part of its name.
func digest(parts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// announce tells the user why they are waiting.
func announce(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "toolchain: "+format+"\n", args...)
}

// run runs a program in dir, and shows its output only if it fails.
func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
