package provider

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/engine"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

const (
	// drainTimeout is how long cancelled calls get to answer before the server stops.
	drainTimeout = time.Second
	window       = 1 << 20
	workers      = 8
)

func init() { encoding.RegisterCodec(wire.Codec{}) }

// Serve listens on loopback and writes its port to out. It returns when ctx ends
// or the engine goes, leaving nothing running. Without an engine's address it
// waits for one to attach, and only ctx ends it.
func Serve(ctx context.Context, version, engineAddress string, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &provider{version: version, life: ctx, threads: useOneThread()}
	defer p.close()
	if engineAddress != "" {
		e, err := engine.Dial(engineAddress)
		if err != nil {
			return err
		}
		p.engine.Store(e)
		go func() { e.AwaitExit(ctx); stop() }()
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("listening for the engine: %w", err)
	}
	server := grpc.NewServer(
		// On loopback there is no bandwidth to estimate, and doing so costs a ping for each call.
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		// Workers keep the stacks that decoding has grown. Calls beyond them get goroutines of their own.
		grpc.NumStreamWorkers(workers),
		grpc.ForceServerCodec(sizingCodec{onLarge: p.threads.useAll}),
		grpc.MaxRecvMsgSize(math.MaxInt32), grpc.UnaryInterceptor(p.intercept))
	pulumirpc.RegisterResourceProviderServer(server, p)
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer drain(server)
	if _, err := fmt.Fprintln(out, listener.Addr().(*net.TCPAddr).Port); err != nil {
		return fmt.Errorf("announcing the port: %w", err)
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-served:
		return err
	}
}

// drain lets handlers end their children and remove their files. One that will
// not return is abandoned, since the process is about to exit.
func drain(server *grpc.Server) {
	drained := make(chan struct{})
	go func() { server.GracefulStop(); close(drained) }()
	select {
	case <-drained:
	case <-time.After(drainTimeout):
	}
}
