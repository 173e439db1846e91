// Package faultproxy is a TLS HTTP/2 reverse proxy on loopback that stands in
// front of a test API server and misbehaves on demand.
//
// Faults act at three levels. Each switch returns a function that lifts it.
//
//	connections   [Proxy.Cut], [Proxy.Silence], [Proxy.Refuse], [Proxy.Blackhole], [Proxy.HTTP1Only]
//	requests      [Proxy.Inject], with a [Match] and a [Fault]
//	watch events  [Proxy.Tamper], with a [Match] and an [EventFault]
//
// Most faults are a combination:
//
//	p.Tamper(Watches, Drop)                                  // watches deliver nothing
//	p.Tamper(OpenedBefore(time.Now()), Drop)                 // ...only those that are open
//	p.Tamper(StreamingLists, DropBookmarks)                  // a streaming list never ends
//	p.Inject(All, Status(503))                               // an outage
//	p.Inject(Writes, RetryAfter(1, Status(429)))             // throttling
//	p.Inject(Verb("list", "watch"), Status(403))             // no permission
//	p.Inject(Verb("create").First(1), AfterApplying(Reset))  // a lost reply
//	p.Inject(Bearer(Token), Status(401))                     // an expired token
//	p.Inject(Watches.First(1), Expired); p.EndWatches()      // 410 Gone
//	p.Inject(CachedLists, AsOf(version))                     // stale lists
//	p.Inject(All, Delay(20*time.Millisecond))                // latency
package faultproxy

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

// Token is the bearer token in [Proxy.Config]. The proxy accepts any token that
// no fault refuses, and acts with the rights of its own upstream credentials.
const Token = "faultproxy-token"

// Proxy is a running proxy. It is safe for concurrent use.
type Proxy struct {
	*network

	upstream      http.RoundTripper
	upstreamConns *connrotation.Dialer
	stop          context.CancelFunc

	faults      rules[Fault]
	eventFaults rules[EventFault]

	mu      sync.Mutex
	log     []*exchange
	watches map[*watchBody]struct{}
}

// Start starts a proxy to the API server that upstream describes.
func Start(upstream *rest.Config) (*Proxy, error) {
	p := &Proxy{
		upstreamConns: connrotation.NewDialer((&net.Dialer{}).DialContext),
		watches:       map[*watchBody]struct{}{},
	}
	handler, err := p.handler(upstream)
	if err != nil {
		return nil, fmt.Errorf("connecting the proxy to %s: %w", upstream.Host, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	if p.network, err = serve(ctx, handler); err != nil {
		stop()
		return nil, fmt.Errorf("starting the proxy: %w", err)
	}
	return p, nil
}

// Config returns a new client configuration that leads through the proxy.
func (p *Proxy) Config() *rest.Config {
	return &rest.Config{
		Host:            "https://" + p.address,
		BearerToken:     Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: p.certificatePEM},
	}
}

// Close ends every request and closes every connection.
func (p *Proxy) Close() {
	p.stop()
	p.close()
	p.upstreamConns.CloseAll()
}

// Inject applies fault to the requests that match and arrive from now on. Where
// several faults match, the earliest sees the request first.
func (p *Proxy) Inject(match Match, fault Fault) (lift func()) { return p.faults.add(match, fault) }

// quiet discards the complaints that broken connections draw from net/http.
var quiet = log.New(io.Discard, "", 0)

func (p *Proxy) handler(upstream *rest.Config) (http.Handler, error) {
	config := rest.CopyConfig(upstream)
	config.Dial = p.upstreamConns.DialContext
	config.DisableCompression = true // whether to compress is the client's choice
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	if p.upstream, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: Next(p.roundTrip),
		ErrorLog:  quiet,
		// A 502 would be an answer, which an absent server does not give.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}, nil
}

func (p *Proxy) roundTrip(req *http.Request) (*http.Response, error) {
	entry := p.record(req)
	req.Header.Del("Authorization") // client-go would not replace it
	if entry.Verb == "watch" {
		req.Header.Del("Accept-Encoding")
	}

	next := Next(p.upstream.RoundTrip)
	for _, fault := range p.faults.innermostFirst(entry.Request) {
		inner := next
		next = func(req *http.Request) (*http.Response, error) { return fault(req, inner) }
	}
	resp, err := next(req)
	if err != nil {
		return nil, err
	}
	if entry.Verb == "watch" && resp.StatusCode == http.StatusOK {
		resp.Body = p.relay(req.Context(), entry.Request, resp)
	}
	entry.measure(resp)
	return resp, nil
}
