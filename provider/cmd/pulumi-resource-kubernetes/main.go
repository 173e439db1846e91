// Pulumi-resource-kubernetes is the plugin that the Pulumi engine starts.
//
//	pulumi-resource-kubernetes [engine's flags] ENGINE_ADDRESS
//	pulumi-resource-kubernetes --version
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/readywatch/pulumi-kubernetes/internal/child"
	"github.com/readywatch/pulumi-kubernetes/provider"
)

// version is the release of the published SDKs that this build matches.
var version = "4.32.0"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pulumi-resource-kubernetes:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if slices.Contains(args, "--version") || slices.Contains(args, "-version") {
		_, err := fmt.Println(installedVersion())
		return err
	}
	// The engine shows stderr to users, and client-go logs there what we report or retry.
	klog.SetLogger(logr.Discard())
	child.AdoptOrphans()
	// A dead engine breaks our stderr, which must not kill us before we have cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return provider.Serve(ctx, installedVersion(), engineAddress(args), os.Stdout)
}

// engineAddress is the last argument, after flags that vary with the engine's release.
func engineAddress(args []string) string {
	if len(args) == 0 {
		return ""
	}
	last := args[len(args)-1]
	if _, _, err := net.SplitHostPort(last); err != nil || strings.HasPrefix(last, "-") {
		return ""
	}
	return last
}

// installedVersion answers to the version that `pulumi plugin install` was given,
// which names the plugin's directory, since the engine warns of a lower one.
func installedVersion() string {
	if installed, ok := strings.CutPrefix(filepath.Base(filepath.Dir(os.Args[0])), "resource-kubernetes-v"); ok {
		return installed
	}
	return version
}
