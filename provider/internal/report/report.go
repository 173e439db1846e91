// Package report carries an operation's messages to the user, through its context.
package report

import (
	"context"
	"fmt"
)

// Reporter shows the messages of one operation.
type Reporter interface {
	// Status replaces the operation's status line.
	Status(message string)
	// Info adds a message that stays.
	Info(message string)
	// Warn adds a warning that stays.
	Warn(message string)
	// Waiting says that the operation has written all it will for now.
	Waiting()
}

type key struct{}

// To returns a context whose messages go to r. Without one, they are dropped.
func To(ctx context.Context, r Reporter) context.Context {
	return context.WithValue(ctx, key{}, r)
}

// Statusf replaces the status line of ctx's operation.
func Statusf(ctx context.Context, format string, args ...any) {
	if r, ok := ctx.Value(key{}).(Reporter); ok {
		r.Status(fmt.Sprintf(format, args...))
	}
}

// Infof adds a message that stays, and is no warning, to ctx's operation.
func Infof(ctx context.Context, format string, args ...any) {
	if r, ok := ctx.Value(key{}).(Reporter); ok {
		r.Info(fmt.Sprintf(format, args...))
	}
}

// Warnf adds a warning to ctx's operation.
func Warnf(ctx context.Context, format string, args ...any) {
	if r, ok := ctx.Value(key{}).(Reporter); ok {
		r.Warn(fmt.Sprintf(format, args...))
	}
}

// Waiting says that ctx's operation has written all it will for now, so that
// other waits stop expecting news from it.
func Waiting(ctx context.Context) {
	if r, ok := ctx.Value(key{}).(Reporter); ok {
		r.Waiting()
	}
}
