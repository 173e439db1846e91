// Package dist builds the plugin, packs it for release, and installs it in Pulumi's plugin cache.
package dist

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

const (
	mainPackage = "github.com/readywatch/pulumi-kubernetes/provider/cmd/" + identity.Binary
	// Kustomize would otherwise link Go's plugin loader, which runs foreign code
	// in our process and stops the linker from dropping unused methods.
	tagsFlag = "-tags=kustomize_disable_go_plugin_support"
)

// Platform is a target of the Go compiler.
type Platform struct{ OS, Arch string }

// Host is this machine's platform.
var Host = Platform{runtime.GOOS, runtime.GOARCH}

// ParsePlatform reads one written as "linux/arm64".
func ParsePlatform(text string) (Platform, error) {
	system, arch, _ := strings.Cut(text, "/")
	if system == "" || arch == "" {
		return Platform{}, fmt.Errorf("%q is not a platform; write one such as linux/arm64", text)
	}
	return Platform{system, arch}, nil
}

// Binary is the plugin's file name on the platform.
func (p Platform) Binary() string {
	if p.OS == "windows" {
		return identity.Binary + ".exe"
	}
	return identity.Binary
}

// Build says how to compile the plugin.
type Build struct {
	// Dir is in the checkout. It defaults to the working directory.
	Dir      string
	Version  string
	Platform Platform
	// Portable records no paths, so that the binary is the same wherever it is
	// built. It shares nothing with other builds in Go's cache.
	Portable bool
}

// To writes the binary to a path.
func (b Build) To(ctx context.Context, path string) error {
	args := []string{"-ldflags=-s -w -X main.version=" + b.Version, "-o", path}
	if b.Portable {
		args = append(args, "-trimpath")
	}
	_, err := b.goTool(ctx, "build", args...)
	return err
}

// goTool runs a go command on the plugin's main package.
func (b Build) goTool(ctx context.Context, command string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", append(append([]string{command, tagsFlag}, args...), mainPackage)...)
	// Without the C library, the binary runs on any distribution and is smaller in memory.
	cmd.Dir, cmd.Env = b.Dir, append(os.Environ(), "GOOS="+b.Platform.OS, "GOARCH="+b.Platform.Arch, "CGO_ENABLED=0")
	return output(cmd)
}

// output returns what a command prints, or an error that quotes its complaints.
func output(cmd *exec.Cmd) ([]byte, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(complaints.Bytes()))
	}
	return printed, nil
}
