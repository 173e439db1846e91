package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/readywatch/pulumi-kubernetes/await/link"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// Patience bounds retries of failures that may be permanent: a webhook that is
// down, or a namespace or kind that nothing is going to create.
const Patience = 30 * time.Second

type backoff struct{ delay time.Duration }

func newBackoff() *backoff { return &backoff{50 * time.Millisecond} }

// sleep follows a failure, for longer if that has a Retry-After. It reports false if ctx ended first.
func (b *backoff) sleep(ctx context.Context, failure error) bool {
	const longest = time.Second
	asked, _ := apierrors.SuggestsClientDelay(failure)
	timer := time.NewTimer(wait.Jitter(max(b.delay, time.Duration(asked)*time.Second), 0.25))
	defer timer.Stop()
	b.delay = min(2*b.delay, longest)
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// Retry calls attempt until it succeeds, again rejects its error, or ctx ends.
// Each new reason goes to the status line.
func Retry(ctx context.Context, attempt func() error, again func(err error, elapsed time.Duration) bool) error {
	var last error
	for start, pause := time.Now(), newBackoff(); ; {
		err := attempt()
		if err != nil && last != nil && errors.Is(err, ctx.Err()) {
			return stopped(ctx, last)
		}
		if err == nil || ctx.Err() != nil || !again(err, time.Since(start)) {
			return err
		}
		if last == nil || last.Error() != err.Error() {
			report.Statusf(ctx, "retrying: %v", err)
		}
		if last = err; !pause.sleep(ctx, err) {
			return stopped(ctx, last)
		}
	}
}

func stopped(ctx context.Context, last error) error {
	return fmt.Errorf("%w; the last attempt failed: %w", ctx.Err(), last)
}

// outage reports whether err comes of the network or of a server that is not
// serving, rather than of the request.
func outage(err error, elapsed time.Duration) bool {
	if apierrors.IsInternalError(err) {
		return !IsMalformed(err) && elapsed < Patience
	}
	return link.Transient(err)
}

// IsMalformed reports whether the server could not read a written object as its
// kind, as when it has an unknown field. For an apply, the status of that is 500.
func IsMalformed(err error) bool {
	if apierrors.IsBadRequest(err) {
		return strings.Contains(err.Error(), "cannot be handled as a")
	}
	return err != nil && (strings.Contains(err.Error(), "failed to create typed patch object") ||
		strings.Contains(err.Error(), "strict decoding error"))
}
