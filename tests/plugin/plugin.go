// Package plugin stands in for the Pulumi engine: it starts any provider binary
// as the engine does, and takes resources through the engine's steps.
//
//	p, err := plugin.Start(ctx, path)
//	defer p.Close()
//	err = p.Configure(plugin.Map{"kubeconfig": kubeconfig})
//	web := p.Resource("web")
//	step, err := web.Up(plugin.Map{"apiVersion": "v1", "kind": "ConfigMap"})
//
// Calls go through the Pulumi SDK's own provider client, so the wire behaviour
// is the engine's. Like the engine's, they have no deadline: they end when the
// plugin answers, or is killed because the context given to [Start] ended.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// grace is how long the engine waits at each stage of a shutdown.
const grace = 5 * time.Second

const providerType tokens.Type = "pulumi:providers:kubernetes"

// Plugin is a running provider. It is safe for concurrent use.
type Plugin struct {
	// Provider is the SDK's client, for calls that have no helper here.
	Provider sdk.Provider
	// Raw is the bare gRPC client. Unlike Provider, it honours contexts.
	Raw pulumirpc.ResourceProviderClient
	// Home and TempDir are the plugin's HOME and TMPDIR, empty at the start.
	// Home is also its working directory. Close removes both.
	Home, TempDir string

	*process
	engine     *engine
	conn       *grpc.ClientConn
	configured chan error
	recording  atomic.Pointer[[]Call]
	cleanups   []func() error
	close      func() error
}

// Start runs the provider at path, and shakes hands if it knows how. Its
// environment holds only PATH, HOME, TMPDIR and the "NAME=value" pairs in env.
// The plugin is killed when ctx ends. Call Close in any case.
func Start(ctx context.Context, path string, env ...string) (*Plugin, error) {
	p := &Plugin{configured: make(chan error, 1)}
	p.close = sync.OnceValue(p.cleanUp)
	if err := p.start(ctx, path, env); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the plugin %s: %w", path, err), p.Close())
	}
	return p, nil
}

// Configure calls CheckConfig and then Configure. Call it once. Keys are bare, such as "kubeconfig".
func (p *Plugin) Configure(config Map) error {
	urn, name, typ, id := newURN(providerType, "cluster"), "cluster", providerType, resource.ID("provider-id")
	checked, err := p.Provider.CheckConfig(context.Background(), sdk.CheckConfigRequest{URN: urn, News: Properties(config)})
	if err := errors.Join(err, checkError(checked.Failures)); err != nil {
		return err
	}
	_, err = p.Provider.Configure(context.Background(), sdk.ConfigureRequest{
		URN: &urn, Name: &name, Type: &typ, ID: &id, Inputs: checked.Properties,
	})
	if err != nil || checked.Properties.ContainsUnknowns() { // the engine keeps unknown configuration to itself
		return err
	}
	return <-p.configured
}

// configureSpy reports the result of Configure, which the SDK's client sends in the background.
type configureSpy struct {
	pulumirpc.ResourceProviderClient

	result chan<- error
}

func (s configureSpy) Configure(
	ctx context.Context, req *pulumirpc.ConfigureRequest, opts ...grpc.CallOption,
) (*pulumirpc.ConfigureResponse, error) {
	resp, err := s.ResourceProviderClient.Configure(ctx, req, opts...)
	s.result <- err
	return resp, err
}

// DiffConfig compares two configurations.
func (p *Plugin) DiffConfig(olds, news Map) (sdk.DiffResult, error) {
	return p.Provider.DiffConfig(context.Background(), sdk.DiffConfigRequest{
		URN:       newURN(providerType, "cluster"),
		OldInputs: Properties(olds), OldOutputs: Properties(olds), NewInputs: Properties(news),
		AllowUnknowns: true,
	})
}

// Cancel sends Cancel, as the engine does on Ctrl-C.
func (p *Plugin) Cancel() error {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	return p.Provider.SignalCancellation(ctx)
}

// Logs returns everything that the plugin has sent to the engine's log.
func (p *Plugin) Logs() Logs { return p.engine.logs() }

// Abandon acts as an engine that is killed: every connection closes, with no
// Cancel and no signal.
func (p *Plugin) Abandon() {
	_ = p.engine.stop()
	_ = p.conn.Close()
}

// Close shuts the plugin down as the engine does: Cancel, hang up, interrupt, and
// after five seconds kill. It is an error if the plugin had to be killed.
func (p *Plugin) Close() error { return p.close() }

func (p *Plugin) start(ctx context.Context, path string, env []string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for _, dir := range []*string{&p.Home, &p.TempDir} {
		if *dir, err = os.MkdirTemp("", "readywatch-plugin-"); err != nil {
			return err
		}
		p.onClose(func() error { return os.RemoveAll(*dir) })
	}
	if p.engine, err = startEngine(); err != nil {
		return err
	}
	p.onClose(p.engine.stop)

	env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.Home, "TMPDIR=" + p.TempDir}, env...)
	if p.process, err = launch(ctx, path, p.engine.address, p.Home, env); err != nil {
		return err
	}
	p.onClose(p.terminate)
	if err := p.connect(); err != nil {
		return err
	}
	return p.handshake(ctx, filepath.Dir(path))
}

func (p *Plugin) connect() error {
	port, err := p.port()
	if err != nil {
		return err
	}
	p.conn, err = grpc.NewClient(fmt.Sprintf("127.0.0.1:%d", port),
		grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions(), grpc.WithUnaryInterceptor(p.record))
	if err != nil {
		return err
	}
	p.Raw = pulumirpc.NewResourceProviderClient(p.conn)
	p.Provider = sdk.NewProviderWithClient(nil, configureSpy{p.Raw, p.configured}, false)
	p.onClose(func() error {
		_ = p.Cancel()     // the plugin may be gone already
		_ = p.conn.Close() // it fails only after Abandon
		return nil
	})
	return nil
}

func (p *Plugin) handshake(ctx context.Context, dir string) error {
	_, err := p.Provider.Handshake(ctx, sdk.ProviderHandshakeRequest{
		EngineAddress: p.engine.address, RootDirectory: &dir, ProgramDirectory: &dir,
		ConfigureWithUrn: true, SupportsRefreshBeforeUpdate: true, InvokeWithPreview: true, AcceptsByteString: true,
	})
	if status.Code(err) == codes.Unimplemented {
		return nil
	}
	return err
}

func (p *Plugin) onClose(f func() error) { p.cleanups = append(p.cleanups, f) }

func (p *Plugin) cleanUp() (err error) {
	for _, f := range slices.Backward(p.cleanups) {
		err = errors.Join(err, f())
	}
	return err
}

func newURN(typ tokens.Type, name string) resource.URN {
	return resource.NewURN("test", "project", "", typ, name)
}
