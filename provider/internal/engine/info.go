package engine

import pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

// Info attaches a message to a resource.
func (e *Engine) Info(urn, message string) {
	e.log(&pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_INFO, Urn: urn, Message: message})
}
