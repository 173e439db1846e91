// Package link is an HTTP connection pool to one cluster that cannot hang
// unnoticed.
//
// It differs from client-go's own transport where that can outlast a caller's
// deadline: a silent HTTP/2 connection is dropped within seconds, a credential
// plugin is bounded and killed, and a request that meets an expired credential
// is sent again with a fresh one.
package link

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
	"k8s.io/client-go/util/flowcontrol"
)

const (
	pingAfter      = 3 * time.Second
	pingTimeout    = 5 * time.Second
	connectTimeout = 10 * time.Second
	// The API server gives up on a request after a minute. Beyond that, an
	// HTTP/1.1 connection, which has no pings, is dead.
	replyTimeout = 65 * time.Second
	// Many waits may find the same dead connection; the first one's cure serves all.
	reconnectGap = 2 * time.Second
	idleConns    = 32
	// Shorter than the minute after which many load balancers forget a connection.
	idleTimeout = 50 * time.Second
)

// Link is a connection pool. It is safe for concurrent use.
type Link struct {
	config *rest.Config
	client *http.Client
	dialer *connrotation.Dialer
	plugin *credentialPlugin // nil without exec credentials
	pool   protocolWatcher

	mu          sync.Mutex
	reconnected time.Time
}

// New prepares a link. It makes no request and runs no credential plugin.
//
// Requests are limited by the server's own fairness rules unless config sets a
// QPS, which then holds across all clients of the link. config.Timeout is
// ignored, since it would cut watches; use contexts.
func New(config *rest.Config) (*Link, error) {
	dial := config.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	l := &Link{config: clientConfig(config), dialer: connrotation.NewDialer(dial)}
	roundTripper, err := l.transport(rest.CopyConfig(config))
	if err != nil {
		return nil, err
	}
	l.client = &http.Client{Transport: roundTripper}
	return l, nil
}

// Config returns the settings for clients that are built on [Link.HTTPClient].
// It holds no credentials.
func (l *Link) Config() *rest.Config { return rest.CopyConfig(l.config) }

// HTTPClient returns the authenticated client. Its requests end when their contexts do.
func (l *Link) HTTPClient() *http.Client { return l.client }

// Reconnect closes every open connection, which fails the requests in flight.
// It does nothing when it has just been done.
func (l *Link) Reconnect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.reconnected) >= reconnectGap {
		l.reconnected = time.Now()
		l.dialer.CloseAll()
	}
}

// Pinged reports whether the last reply came over HTTP/2. If not, nothing but a
// caller's own deadline finds a connection that has gone silent.
func (l *Link) Pinged() bool { return !l.pool.http1.Load() }

// CloseIdle closes the connections that carry no request.
func (l *Link) CloseIdle() { utilnet.CloseIdleConnectionsFor(l.pool.next) }

// Close closes every connection, and ends a credential plugin that is running.
func (l *Link) Close() {
	if l.plugin != nil {
		l.plugin.close()
	}
	l.dialer.CloseAll()
}

func clientConfig(config *rest.Config) *rest.Config {
	client := rest.AnonymousClientConfig(config)
	client.Timeout = 0
	switch {
	case client.RateLimiter != nil:
	case client.QPS > 0:
		client.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(client.QPS, cmp.Or(client.Burst, rest.DefaultBurst))
	default:
		client.QPS = -1
	}
	return client
}

// transport layers config's authentication over a pool of our own. It modifies config.
func (l *Link) transport(config *rest.Config) (http.RoundTripper, error) {
	if err := l.takeOverCredentials(config); err != nil {
		return nil, err
	}
	settings, err := config.TransportConfig()
	if err != nil {
		return nil, err
	}
	if l.plugin != nil {
		settings.TLS.GetCertHolder = &transport.GetCertHolder{GetCert: l.plugin.certificate}
	}
	if l.pool.next = config.Transport; l.pool.next == nil {
		if l.pool.next, err = l.newPool(settings); err != nil {
			return nil, err
		}
	}
	authenticated, err := transport.HTTPWrappersForConfig(settings, &l.pool)
	if err != nil {
		return nil, err
	}
	return retryUnauthorized{authenticated}, nil
}

func (l *Link) newPool(settings *transport.Config) (*http.Transport, error) {
	tlsConfig, err := transport.TLSConfigFor(settings)
	if err != nil {
		return nil, fmt.Errorf("loading certificates: %w", err)
	}
	proxy := settings.Proxy
	if proxy == nil {
		proxy = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
	}
	protocols := settings.TLS.NextProtos
	return &http.Transport{
		Proxy:                 proxy,
		DialContext:           l.dialer.DialContext,
		TLSClientConfig:       tlsConfig,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: replyTimeout,
		MaxIdleConnsPerHost:   idleConns,
		IdleConnTimeout:       idleTimeout,
		DisableCompression:    settings.DisableCompression,
		ForceAttemptHTTP2:     len(protocols) == 0 || slices.Contains(protocols, "h2"),
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
	}, nil
}

// protocolWatcher notes which version of HTTP the server speaks.
type protocolWatcher struct {
	next  http.RoundTripper
	http1 atomic.Bool
}

func (w *protocolWatcher) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := w.next.RoundTrip(req)
	if err == nil {
		w.http1.Store(resp.ProtoMajor < 2)
	}
	return resp, err
}
