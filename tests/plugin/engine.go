package plugin

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Log is one message from the plugin to the engine.
type Log struct {
	Time     time.Time
	URN      resource.URN
	Severity pulumirpc.LogSeverity
	// Status marks a status line, which the next one replaces on screen.
	Status  bool
	Message string
}

// Logs are messages in order of arrival.
type Logs []Log

// Where returns the messages for which keep is true.
func (logs Logs) Where(keep func(Log) bool) Logs {
	return slices.DeleteFunc(slices.Clone(logs), func(l Log) bool { return !keep(l) })
}

// Visible returns all but the debug messages.
func (logs Logs) Visible() Logs {
	return logs.Where(func(l Log) bool { return l.Severity != pulumirpc.LogSeverity_DEBUG })
}

// Statuses returns the visible status lines.
func (logs Logs) Statuses() Logs { return logs.Visible().Where(func(l Log) bool { return l.Status }) }

// Lasting returns the visible messages that stay in the CLI's diagnostics.
func (logs Logs) Lasting() Logs { return logs.Visible().Where(func(l Log) bool { return !l.Status }) }

// Warnings returns the warnings and errors, status lines included.
func (logs Logs) Warnings() Logs {
	return logs.Where(func(l Log) bool { return l.Severity >= pulumirpc.LogSeverity_WARNING })
}

// String returns the messages, one to a line.
func (logs Logs) String() string {
	lines := make([]string, len(logs))
	for i, l := range logs {
		lines[i] = l.Message
	}
	return strings.Join(lines, "\n")
}

// engine is the gRPC service that a plugin logs to.
type engine struct {
	pulumirpc.UnimplementedEngineServer

	address string
	server  *grpc.Server

	mu       sync.Mutex
	received Logs
}

func startEngine() (*engine, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &engine{address: listener.Addr().String(), server: grpc.NewServer()}
	pulumirpc.RegisterEngineServer(e.server, e)
	grpc_health_v1.RegisterHealthServer(e.server, health.NewServer()) // some plugins exit when this check fails
	go func() { _ = e.server.Serve(listener) }()
	return e, nil
}

func (e *engine) Log(_ context.Context, req *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.received = append(e.received, Log{
		Time: time.Now(), URN: resource.URN(req.GetUrn()),
		Severity: req.GetSeverity(), Status: req.GetEphemeral(), Message: req.GetMessage(),
	})
	return &emptypb.Empty{}, nil
}

func (e *engine) logs() Logs {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.received)
}

func (e *engine) stop() error {
	e.server.Stop()
	return nil
}
