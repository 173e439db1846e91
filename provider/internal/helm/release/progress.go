package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/kube"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// mostExplained bounds the objects that one error describes.
const mostExplained = 5

type waitFunc func(context.Context, await.Request) (await.Result, error)

// waitAll waits for objects at once, so that none depends on the engine's slots. One that cannot succeed ends the rest.
func (k *kubeClient) waitAll(list kube.ResourceList, goal string, until waitFunc) error {
	if len(list) == 0 {
		return nil
	}
	ctx, cancel := k.step()
	defer cancel()
	report.Waiting(ctx)
	board := &board{ctx: ctx, goal: goal, list: list, progress: make([]*await.Progress, len(list))}
	failures := make([]error, len(list))
	var waits sync.WaitGroup
	for i, info := range list {
		req := await.Request{Resource: info.Mapping.Resource, Object: objectOf(info), OnProgress: func(p await.Progress) { board.post(i, &p) }}
		waits.Go(func() {
			result, err := until(ctx, req)
			for _, warning := range result.Warnings {
				report.Warnf(ctx, "%s: %s", describe(info), warning)
			}
			switch {
			case err == nil:
				board.post(i, nil)
				return
			case errors.Is(err, context.Canceled) && k.ctx.Err() == nil:
				return
			case ctx.Err() == nil:
				cancel()
			}
			failures[i] = fmt.Errorf("%s is not %s: %w", describe(info), goal, err)
		})
	}
	waits.Wait()
	return summarise(failures)
}

// summarise puts first the failures that come with causes.
func summarise(failures []error) error {
	causes := func(err error) int {
		if failed, ok := errors.AsType[*await.Error](err); ok {
			return min(len(failed.Causes), 1)
		}
		return 0
	}
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	slices.SortStableFunc(failures, func(a, b error) int { return causes(b) - causes(a) })
	if more := len(failures) - mostExplained; more > 0 {
		failures = append(failures[:mostExplained], fmt.Errorf("and %d more", more))
	}
	return errors.Join(failures...)
}

// board shows many waits on one status line: how many are over, and the one that most needs attention.
type board struct {
	ctx  context.Context
	goal string
	list kube.ResourceList

	mu       sync.Mutex
	progress []*await.Progress
	over     int
	shown    await.Progress
}

// post records how a wait stands, or with nil that it has succeeded.
func (b *board) post(i int, progress *await.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.progress[i] = progress; progress == nil {
		b.over++
	} else if progress.Hint != "" {
		report.Warnf(b.ctx, "%s", progress.Hint)
	}
	// Services come before the workloads that they wait for, so the last is the more telling.
	worst := -1
	for j, p := range b.progress {
		if p != nil && (worst < 0 || len(p.Causes) > 0 || len(b.progress[worst].Causes) == 0) {
			worst = j
		}
	}
	if worst < 0 {
		return
	}
	line := await.Progress{Status: describe(b.list[worst]) + ": " + b.progress[worst].Status, Causes: b.progress[worst].Causes}
	if len(b.list) > 1 {
		line.Status = fmt.Sprintf("%d/%d objects %s; %s", b.over, len(b.list), b.goal, line.Status)
	}
	if line.Status != b.shown.Status || !slices.Equal(line.Causes, b.shown.Causes) {
		b.shown = line
		object.ShowProgress(b.ctx, line)
	}
}
