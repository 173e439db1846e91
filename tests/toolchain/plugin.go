package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/readywatch/pulumi-kubernetes/internal/dist"
	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

const (
	// PluginVariable names the environment variable that gives [Plugin] a binary built already.
	PluginVariable = "READYWATCH_PLUGIN"
	// PluginName is the file name by which the Pulumi CLI knows the provider.
	PluginName = identity.Binary
	// PluginVersion is the version that the provider under test reports.
	PluginVersion = identity.Version
)

var builtPlugin struct {
	sync.Mutex
	path string
}

// Plugin returns the path of the provider, built from the checkout on the process's first call.
func Plugin(ctx context.Context) (string, error) {
	if path := os.Getenv(PluginVariable); path != "" {
		return filepath.Abs(path)
	}
	builtPlugin.Lock()
	defer builtPlugin.Unlock()
	if builtPlugin.path == "" {
		path, err := buildPlugin(ctx)
		if err != nil {
			return "", err
		}
		builtPlugin.path = path
	}
	return builtPlugin.path, nil
}

func buildPlugin(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir, err := entryPath("plugin-" + digest(root))
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, PluginName)
	return path, locked(ctx, dir, func() error {
		announce("building %s from the checkout", PluginName)
		// Go skips the link when its last output is current, but does not replace
		// that file atomically, and other processes may be starting the plugin.
		output, next := filepath.Join(dir, "output"), filepath.Join(dir, "next")
		if err := (dist.Build{Dir: root, Version: PluginVersion, Platform: dist.Host}).To(ctx, output); err != nil {
			return err
		}
		if err := os.RemoveAll(next); err != nil {
			return err
		}
		if err := os.Link(output, next); err != nil {
			return err
		}
		return os.Rename(next, path)
	})
}
