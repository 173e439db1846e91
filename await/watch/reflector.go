package watch

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// deniedRetry is the pause before asking again for what was forbidden.
const deniedRetry = 30 * time.Second

// run watches until ctx ends.
func (s *stream) run(ctx context.Context) {
	source := &source{stream: s, ctx: ctx}
	reflector := cache.NewReflectorWithOptions(source, &Object{}, s, cache.ReflectorOptions{
		Name: s.resource.Resource, Logger: &klog.Logger{},
		Backoff: &wait.Backoff{}, // the source paces itself, since only it sees every error
	})
	for ctx.Err() == nil {
		_ = reflector.ListAndWatchWithContext(ctx) // the source has reported it
	}
}

// source is a reflector's access to the server. Its lists hold no objects, only
// the version to watch from: views read their own.
type source struct {
	*stream

	ctx   context.Context
	pause time.Duration
}

// IsWatchListSemanticsUnSupported opts out of streaming lists, which would send the whole namespace.
func (*source) IsWatchListSemanticsUnSupported() bool { return true }

func (s *source) List(metav1.ListOptions) (runtime.Object, error) {
	s.hub.mu.Lock()
	version := s.position
	s.hub.mu.Unlock()
	if version == "" {
		var err error
		if version, err = s.startOver(); err != nil {
			return nil, err
		}
	}
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, nil
}

// startOver moves the stream to the present. Its views read what it has skipped.
func (s *source) startOver() (string, error) {
	s.pace()
	nothing := url.Values{"fieldSelector": {"metadata.name=-"}}
	found, err := s.hub.list(s.ctx, s.scope, request{path: s.path(), params: nothing, advisory: s.advisory})
	if err != nil {
		return "", s.fail(err)
	}
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.origin, s.position = found.version, found.version
	s.each(func(v *View) { v.due = time.Now() })
	return found.version, nil
}

func (s *source) Watch(options metav1.ListOptions) (apiwatch.Interface, error) {
	s.pace()
	params := s.params()
	params.Set("watch", "true")
	params.Set("allowWatchBookmarks", "true")
	params.Set("resourceVersion", options.ResourceVersion)
	params.Set("timeoutSeconds", strconv.FormatInt(*options.TimeoutSeconds, 10))

	ctx, drop := context.WithCancel(s.ctx)
	s.hub.mu.Lock()
	s.drop, s.opened = drop, time.Now()
	s.hub.mu.Unlock()
	body, err := s.hub.client.stream(ctx, request{path: s.path(), params: params})
	if err != nil {
		drop()
		return nil, s.fail(err)
	}
	s.report(nil)
	events := &decoder{stream: s.stream, body: body, json: json.NewDecoder(body), drop: drop}
	return apiwatch.NewStreamWatcherWithLogger(klog.Logger{}, events, apierrors.NewClientErrorReporter(500, "watch", "")), nil
}

// pace spaces out requests that follow each other closely. The pause stays
// short, since it is how late the end of an outage is noticed.
func (s *source) pace() {
	const shortest, longest = 25 * time.Millisecond, 800 * time.Millisecond
	s.hub.mu.Lock()
	lasted := time.Since(s.opened) > 2*time.Second && !s.broken
	s.hub.mu.Unlock()
	if lasted {
		s.pause = 0
	}
	sleep(s.ctx, wait.Jitter(s.pause, 0.25))
	s.pause = min(max(2*s.pause, shortest), longest)
}

func (s *source) fail(err error) error {
	s.report(err)
	delay := retryDelay(err, 0)
	if s.advisory {
		delay = max(delay, s.hub.quiet) // there may be one such stream for each wait
	}
	if !apierrors.IsResourceExpired(err) {
		sleep(s.ctx, delay)
	}
	return err
}

// retryDelay returns how long to leave the server alone after err.
func retryDelay(err error, least time.Duration) time.Duration {
	if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
		return deniedRetry
	}
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return max(least, min(time.Duration(seconds)*time.Second, deniedRetry))
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// decoder reads a watch's events, decoding no more than their headers.
type decoder struct {
	stream *stream
	body   io.Closer
	json   *json.Decoder
	drop   context.CancelFunc
}

func (d *decoder) Decode() (apiwatch.EventType, runtime.Object, error) {
	var event struct {
		Type   apiwatch.EventType `json:"type"`
		Object json.RawMessage    `json:"object"`
	}
	if d.json.Decode(&event) != nil {
		return "", nil, io.EOF // however it ended, the watch resumes where it was
	}
	if event.Type != apiwatch.Error {
		obj, err := d.stream.parse(event.Object)
		return event.Type, obj, err
	}
	status := &metav1.Status{}
	if err := json.Unmarshal(event.Object, status); err != nil {
		return "", nil, err
	}
	d.stream.report(apierrors.FromObject(status))
	return event.Type, status, nil
}

func (d *decoder) Close() {
	d.drop()
	_ = d.body.Close()
}
