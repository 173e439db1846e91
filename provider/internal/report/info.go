package report

import (
	"context"
	"fmt"
)

// Infof adds a message that stays, and is no warning, to ctx's operation.
func Infof(ctx context.Context, format string, args ...any) {
	if r, ok := ctx.Value(key{}).(interface{ Info(message string) }); ok {
		r.Info(fmt.Sprintf(format, args...))
	}
}
