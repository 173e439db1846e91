// Command demo runs examples/rollout with the real Pulumi CLI on a throwaway
// cluster: it creates a Deployment, rolls out a new image and a bad one, and destroys it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

const (
	namespace = "default" // as in the example

	firstImage, newImage, badImage = "nginx:1.27", "nginx:1.28", "nginx:1.280"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	out       io.Writer
	workspace *pulumicli.Workspace
}

func run(ctx context.Context, out io.Writer) (err error) {
	scratch, err := os.MkdirTemp("", "readywatch-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	d := demo{out: out}
	d.heading("Installing the provider into a scratch Pulumi home")
	if err := d.install(ctx, scratch); err != nil {
		return err
	}

	d.heading("Starting etcd, an API server, a controller manager and a simulated node on loopback")
	cluster, err := testcluster.Start(ctx, testcluster.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	cluster.Node().Treat(namespace, firstImage, testcluster.ImageSlow)
	cluster.Node().Treat(namespace, newImage, testcluster.ImageSlow)
	cluster.Node().Treat(namespace, badImage, testcluster.ImageUnpullable)

	kubeconfig := filepath.Join(scratch, "kubeconfig")
	if err := os.WriteFile(kubeconfig, []byte(cluster.Kubeconfig()), 0o600); err != nil {
		return err
	}
	if err := d.pulumi(ctx, "config", "set", "--secret", "kubeconfig", kubeconfig); err != nil {
		return err
	}
	return d.show(ctx)
}

func (d *demo) install(ctx context.Context, scratch string) error {
	root, err := toolchain.Root()
	if err != nil {
		return err
	}
	plugin, err := toolchain.Plugin(ctx)
	if err != nil {
		return err
	}
	if d.workspace, err = pulumicli.NewWorkspace(ctx, scratch); err != nil {
		return err
	}
	program, err := os.ReadFile(filepath.Join(root, "examples", "rollout", "Pulumi.yaml"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(d.workspace.Dir, "Pulumi.yaml"), program, 0o600); err != nil {
		return err
	}
	if err := d.pulumi(ctx, "plugin", "install", "resource", "kubernetes", toolchain.PluginVersion, "--file", plugin); err != nil {
		return err
	}
	return d.pulumi(ctx, "stack", "init", pulumicli.StackName)
}

func (d *demo) show(ctx context.Context) error {
	up := func(image string, flags ...string) error {
		return d.pulumi(ctx, append([]string{"up", "--yes", "--skip-preview", "--config", "image=" + image}, flags...)...)
	}
	d.heading("1. Create: the update returns when all five pods are available")
	if err := up(firstImage); err != nil {
		return err
	}
	d.heading("2. Roll out a new image")
	if err := up(newImage); err != nil {
		return err
	}
	d.heading("3. Roll out an image that does not exist: this is meant to fail, and to say why")
	var failure *exec.ExitError
	switch err := up(badImage, "--config", "timeoutSeconds=10"); {
	case err == nil:
		return errors.New("the bad image was taken for ready")
	case !errors.As(err, &failure) || ctx.Err() != nil:
		return err
	}
	d.heading("4. Destroy")
	if err := d.pulumi(ctx, "destroy", "--yes", "--skip-preview"); err != nil {
		return err
	}
	d.heading("Done. Removing the cluster and the scratch home")
	return nil
}

func (d *demo) heading(text string) { fmt.Fprintf(d.out, "\n== %s\n", text) }

func (d *demo) pulumi(ctx context.Context, args ...string) error {
	fmt.Fprintf(d.out, "\n$ pulumi %s\n", strings.Join(args, " "))
	cmd := d.workspace.Command(ctx, args...)
	// The live display needs the terminal, which only the foreground process group may use.
	cmd.SysProcAttr.Setpgid = false
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, d.out, d.out
	for _, name := range []string{"TERM", "NO_COLOR"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("pulumi %s: %w", args[0], err)
	}
	return nil
}
