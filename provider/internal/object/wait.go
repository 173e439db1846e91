package object

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// settle follows a write that succeeded: it waits until live is ready, and
// returns state with the newest object that it saw.
func (c *Client) settle(ctx context.Context, op Operation, ref cluster.Ref, state *State, live *unstructured.Unstructured, done string) (*State, error) {
	var err error
	if !op.Preview {
		c.waiter.Wrote(live)
		if d := directivesOf(state.Inputs); !d.skips(c.opts.SkipAwait) {
			live, err = wait(ctx, c.waiter.Ready, "ready", await.Request{Resource: ref.Resource, Object: live, WaitFor: d.waitFor, Group: c.member(live).Group})
		}
	}
	state.Live, state.Unready = withoutMark(live), err != nil
	if err != nil {
		return state, fmt.Errorf("%s was %s, but is not ready: %w", Describe(live), done, err)
	}
	return state, nil
}

// wait runs one of the waiter's methods, with its progress on the status line.
func wait(ctx context.Context, until func(context.Context, await.Request) (await.Result, error), outcome string, req await.Request) (*unstructured.Unstructured, error) {
	report.Waiting(ctx)
	var shown bool
	req.OnProgress = func(progress await.Progress) { shown = true; ShowProgress(ctx, progress) }
	result, err := until(ctx, req)
	if shown && err == nil {
		// The last status stays on screen, where "3/5 available" would read as the result.
		if len(result.Warnings) > 0 {
			outcome = "see the warning"
		}
		report.Statusf(ctx, "%s", outcome)
	}
	for _, warning := range result.Warnings {
		report.Warnf(ctx, "%s", warning)
	}
	if result.Object == nil {
		return req.Object, err
	}
	return result.Object, err
}

// ShowProgress puts a wait's progress on the status line of ctx's operation.
func ShowProgress(ctx context.Context, progress await.Progress) {
	if progress.Hint != "" {
		report.Warnf(ctx, "%s", progress.Hint)
	}
	line := strings.Join(append([]string{progress.Status}, progress.Causes...), "; ")
	report.Statusf(ctx, "%s", strings.Join(strings.Fields(line), " "))
}

// withoutMark leaves live alone, since the waiter may share it.
func withoutMark(live *unstructured.Unstructured) *unstructured.Unstructured {
	if _, marked := live.GetAnnotations()[markAnnotation]; !marked {
		return live
	}
	clean := &unstructured.Unstructured{Object: maps.Clone(live.Object)}
	clean.Object["metadata"] = runtime.DeepCopyJSONValue(live.Object["metadata"])
	dropAnnotations(clean, markAnnotation)
	return clean
}
