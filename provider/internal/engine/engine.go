// Package engine is the provider's view of the Pulumi engine: where messages
// go, whether it is alive, and whether it has a free slot.
package engine

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
)

const logTimeout = 2 * time.Second

// Engine is a connection to the engine that started this process.
type Engine struct {
	conn *grpc.ClientConn
}

// Dial prepares a connection to the engine at address.
func Dial(address string) (*Engine, error) {
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithIdleTimeout(0))
	if err != nil {
		return nil, fmt.Errorf("connecting to the engine at %q: %w", address, err)
	}
	return &Engine{conn}, nil
}

// Close closes the connection.
func (e *Engine) Close() { _ = e.conn.Close() }

// AwaitExit returns when the engine has gone, or ctx has ended. However the
// engine dies, the system closes its end of the connection and refuses a new one.
func (e *Engine) AwaitExit(ctx context.Context) {
	for state := e.conn.GetState(); state != connectivity.TransientFailure; state = e.conn.GetState() {
		e.conn.Connect()
		if !e.conn.WaitForStateChange(ctx, state) {
			return
		}
	}
}

// Status replaces a resource's status line.
func (e *Engine) Status(urn, message string) {
	e.log(&pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_INFO, Urn: urn, Message: message, Ephemeral: true})
}

// Info attaches a message to a resource.
func (e *Engine) Info(urn, message string) {
	e.log(&pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_INFO, Urn: urn, Message: message})
}

// Warn attaches a warning to a resource.
func (e *Engine) Warn(urn, message string) {
	e.log(&pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_WARNING, Urn: urn, Message: message})
}

// log outlasts a cancelled operation, whose last words matter most, and never fails one.
func (e *Engine) log(request *pulumirpc.LogRequest) {
	ctx, cancel := context.WithTimeout(context.Background(), logTimeout)
	defer cancel()
	_, _ = pulumirpc.NewEngineClient(e.conn).Log(ctx, request)
}

// Plain keeps text from acting on the terminal, by control characters or by the
// CLI's own colour directives.
func Plain(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	return strings.ReplaceAll(text, "<{%", "<{ %")
}
