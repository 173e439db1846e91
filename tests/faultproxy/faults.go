package faultproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// A Fault answers a request in the server's place, with or without passing it
// on. An error breaks the request off with no reply.
type Fault func(req *http.Request, next Next) (*http.Response, error)

// Next passes a request on towards the server.
type Next func(*http.Request) (*http.Response, error)

// RoundTrip calls n.
func (n Next) RoundTrip(req *http.Request) (*http.Response, error) { return n(req) }

// Reset breaks the request off.
func Reset(*http.Request, Next) (*http.Response, error) {
	return nil, errors.New("reset by the fault proxy")
}

// Hang never answers, even after it is lifted.
func Hang(req *http.Request, _ Next) (*http.Response, error) {
	<-req.Context().Done()
	return nil, req.Context().Err()
}

// Delay holds the request back for d.
func Delay(d time.Duration) Fault {
	return func(req *http.Request, next Next) (*http.Response, error) {
		sleep(req.Context(), d)
		return next(req)
	}
}

// Status answers with the API server's kind of error for an HTTP status code.
func Status(code int) Fault {
	failure := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false)
	failure.ErrStatus.Message = http.StatusText(code) + " (from the fault proxy)"
	return func(*http.Request, Next) (*http.Response, error) { return jsonReply(code, wireStatus(failure)) }
}

// RetryAfter adds a Retry-After header to the answers of f.
func RetryAfter(seconds int, f Fault) Fault {
	return func(req *http.Request, next Next) (*http.Response, error) {
		resp, err := f(req, next)
		if err == nil {
			resp.Header.Set("Retry-After", strconv.Itoa(seconds))
		}
		return resp, err
	}
}

// AfterApplying lets the server act on the request, discards its reply, and answers with f.
func AfterApplying(f Fault) Fault {
	return func(req *http.Request, next Next) (*http.Response, error) {
		resp, err := next(req)
		if err != nil {
			return nil, err
		}
		_ = resp.Body.Close()
		return f(req, next)
	}
}

// Expired answers a watch as the server does when it has forgotten the version
// asked for: with success, and then one event that holds a 410.
func Expired(*http.Request, Next) (*http.Response, error) {
	return jsonReply(http.StatusOK, metav1.WatchEvent{
		Type:   string(watch.Error),
		Object: runtime.RawExtension{Object: wireStatus(apierrors.NewResourceExpired("too old resource version"))},
	})
}

// AsOf answers a list with the state of the cluster at an earlier resource version.
func AsOf(resourceVersion string) Fault {
	return func(req *http.Request, next Next) (*http.Response, error) {
		if query := req.URL.Query(); !query.Has("continue") { // later pages keep the first one's version
			query.Set("resourceVersion", resourceVersion)
			query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
			req.URL.RawQuery = query.Encode()
		}
		return next(req)
	}
}

func wireStatus(err *apierrors.StatusError) *metav1.Status {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return &status
}

func jsonReply(code int, body any) (*http.Response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: code,
		Header:     http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body:       io.NopCloser(bytes.NewReader(encoded)),
	}, nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
