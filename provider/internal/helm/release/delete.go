package release

import (
	"context"
	"fmt"
	"strconv"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// Delete uninstalls a release and waits until its objects have gone. One that is missing already is a success.
func (c *Client) Delete(ctx context.Context, call Call, old *State) error {
	op, err := c.resume(ctx, call, old)
	if err != nil {
		return err
	}
	defer op.end()
	last := op.history.last()
	if last == nil {
		return nil
	}
	created, _ := strconv.Atoi(last.Labels[createdLabel])
	if last.Labels[resourceLabel] == markOf(call.URN) && created > old.Status.Revision {
		report.Warnf(ctx, "%s stays, because this resource's replacement has taken it over", op)
		return nil
	}
	if err := op.uninstall(); err != nil {
		return fmt.Errorf("cannot uninstall %s: %w", op, object.Reword(err))
	}
	report.Statusf(ctx, "uninstalled")
	return nil
}

// resume begins an operation on a release that is in state.
func (c *Client) resume(ctx context.Context, call Call, old *State) (*operation, error) {
	s, err := parseSpec(old.Inputs)
	if err != nil {
		return nil, err
	}
	s.Name, s.Namespace = old.Status.Name, old.Status.Namespace
	return c.begin(ctx, call, s)
}
