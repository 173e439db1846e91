// Pulumi-resource-kubernetes is the plugin that the Pulumi engine starts.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/readywatch/pulumi-kubernetes/internal/child"
	"github.com/readywatch/pulumi-kubernetes/internal/identity"
	"github.com/readywatch/pulumi-kubernetes/provider"
)

const usage = `Readywatch, a Kubernetes provider for Pulumi. The Pulumi CLI starts it.

  pulumi-resource-kubernetes ENGINE_ADDRESS  serve one engine
  pulumi-resource-kubernetes                 print a port for PULUMI_DEBUG_PROVIDERS=kubernetes:PORT
  pulumi-resource-kubernetes --version       print the version that it answers to
`

// version is set by the linker in a build for another release of the SDKs.
var version = identity.Version

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, identity.Binary+":", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	for _, arg := range args {
		switch arg {
		case "--version", "-version":
			_, err := fmt.Println(installedVersion())
			return err
		case "--help", "-help", "-h":
			_, err := fmt.Print(usage)
			return err
		}
	}
	// The engine shows stderr to users, and client-go logs there what we report or retry.
	klog.SetLogger(logr.Discard())
	// Helm logs through log and slog, past the redactor, and some of its lines quote values.
	log.SetOutput(io.Discard)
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
	if installed, ok := identity.CachedVersion(filepath.Dir(os.Args[0])); ok {
		return installed
	}
	return version
}
