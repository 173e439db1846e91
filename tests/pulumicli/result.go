package pulumicli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/stretchr/testify/require"
)

// Result is what a command did. A failed test shows the output of all its commands.
type Result struct {
	Events
	ExitCode int
	// Output is standard output and standard error together.
	Output string
	Ended  time.Time

	tb testing.TB
}

// Succeeded stops the test unless the command succeeded.
func (r Result) Succeeded() Result {
	r.tb.Helper()
	require.Zero(r.tb, r.ExitCode, "the CLI failed")
	return r
}

// Failed stops the test unless the command failed.
func (r Result) Failed() Result {
	r.tb.Helper()
	require.NotZero(r.tb, r.ExitCode, "the CLI succeeded")
	return r
}

// Events is the engine's event log.
type Events []apitype.EngineEvent

// Steps returns, by resource name, the operations that were begun or planned, other than "same".
func (events Events) Steps() map[string][]apitype.OpType {
	steps := map[string][]apitype.OpType{}
	for _, event := range events {
		if e := event.ResourcePreEvent; e != nil && e.Metadata.Op != apitype.OpSame && e.Metadata.Type != "pulumi:pulumi:Stack" {
			name := nameIn(e.Metadata.URN)
			steps[name] = append(steps[name], e.Metadata.Op)
		}
	}
	return steps
}

// Finished reports whether an operation on a resource has succeeded.
func (events Events) Finished(name string) bool {
	for _, event := range events {
		if e := event.ResOutputsEvent; e != nil && nameIn(e.Metadata.URN) == name {
			return true
		}
	}
	return false
}

// Messages returns every diagnostic and status line.
func (events Events) Messages() (messages Messages) {
	for _, event := range events {
		if e := event.DiagnosticEvent; e != nil {
			messages = append(messages, Message{nameIn(e.URN), e.Severity, e.Ephemeral, strings.TrimSpace(e.Message)})
		}
	}
	return messages
}

// Errors returns the errors, without the CLI's closing "update failed".
func (events Events) Errors() Messages {
	return events.Messages().where(func(m Message) bool {
		return m.Severity == "error" && m.Text != "update failed" && m.Text != "preview failed"
	})
}

// Warnings returns the warnings.
func (events Events) Warnings() Messages {
	return events.Messages().where(func(m Message) bool { return m.Severity == "warning" })
}

// Statuses returns the status lines.
func (events Events) Statuses() Messages {
	return events.Messages().where(func(m Message) bool { return m.Status })
}

// Message is a diagnostic, or a status line that the next one replaces.
type Message struct {
	Resource, Severity string
	Status             bool
	Text               string
}

// Messages are messages in order.
type Messages []Message

// About returns the messages attached to the resource with a name.
func (messages Messages) About(name string) Messages {
	return messages.where(func(m Message) bool { return m.Resource == name })
}

// String returns the texts, one after another.
func (messages Messages) String() string {
	var text strings.Builder
	for _, m := range messages {
		fmt.Fprintln(&text, m.Text)
	}
	return text.String()
}

func (messages Messages) where(keep func(Message) bool) (kept Messages) {
	for _, m := range messages {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}

func nameIn(resource string) string {
	if resource == "" {
		return ""
	}
	return urn.URN(resource).Name()
}
