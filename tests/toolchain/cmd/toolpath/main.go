// Command toolpath prints where each named tool is, installing it first if need be.
//
// A name is "control-plane", "plugin", or that of a directory under tools/.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "toolpath:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, name := range names {
		path, err := locate(ctx, name)
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func locate(ctx context.Context, name string) (string, error) {
	switch name {
	case "control-plane":
		return toolchain.ControlPlane(ctx)
	case "plugin":
		return toolchain.Plugin(ctx)
	case "pulumi", "pulumi-language-yaml":
		dir, err := toolchain.Pulumi(ctx)
		return filepath.Join(dir, name), err
	default:
		return toolchain.Tool(ctx, name)
	}
}
