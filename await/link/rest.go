package link

import (
	"cmp"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// RESTClient returns a JSON client, and apart from it the link's rate limiter, or
// nil. The caller waits on that first, so that the wait is no part of a request's time.
func (l *Link) RESTClient(warnings rest.WarningHandlerWithContext) (*rest.RESTClient, flowcontrol.RateLimiter, error) {
	config := dynamic.ConfigFor(l.config)
	limiter := config.RateLimiter
	config.RateLimiter, config.QPS = nil, -1
	config.WarningHandler, config.WarningHandlerWithContext = nil, warnings
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, l.client)
	return client, limiter, err
}

// Reply returns the body of a result, or its error. A Retry-After header stays in
// the error, for [apierrors.SuggestsClientDelay]; client-go drops it if the body is a Status.
func Reply(result rest.Result) ([]byte, error) {
	body, fromHeaders := result.Raw()
	err := result.Error()
	seconds, _ := apierrors.SuggestsClientDelay(fromHeaders)
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && seconds > 0 {
		status.ErrStatus.Details = cmp.Or(status.ErrStatus.Details, &metav1.StatusDetails{})
		status.ErrStatus.Details.RetryAfterSeconds = int32(seconds) //nolint:gosec // it was an int32
	}
	return body, err
}
