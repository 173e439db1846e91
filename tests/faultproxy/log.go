package faultproxy

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// Request describes a request as the API server would read it.
type Request struct {
	// Verb is as in RBAC: get, list, watch, create, update, patch or delete.
	Verb string
	Path string
	// Resource is the plural name, and is empty for discovery and the like.
	Resource, Subresource, Namespace, Name string

	Query  url.Values
	DryRun bool
	Token  string
	Opened time.Time

	// Status and Bytes describe the reply so far, and are set only by
	// [Proxy.Requests]. Status is zero when there has been none.
	Status int
	Bytes  int64
}

// String returns the verb, path and query.
func (r Request) String() string {
	return r.Verb + " " + (&url.URL{Path: r.Path, RawQuery: r.Query.Encode()}).String()
}

// Requests returns the requests so far that match, in order of arrival.
func (p *Proxy) Requests(match Match) []Request {
	p.mu.Lock()
	log := p.log
	p.mu.Unlock()

	var matching []Request
	for _, entry := range log {
		r := entry.Request
		r.Status, r.Bytes = int(entry.status.Load()), entry.bytes.Load()
		if match(r) {
			matching = append(matching, r)
		}
	}
	return matching
}

// BytesRead returns the size of all reply bodies so far, as sent.
func (p *Proxy) BytesRead() (total int64) {
	for _, r := range p.Requests(All) {
		total += r.Bytes
	}
	return total
}

// exchange is an entry in the log.
type exchange struct {
	Request
	status, bytes atomic.Int64
}

var requestParser = request.RequestInfoFactory{
	APIPrefixes:          sets.NewString("api", "apis"),
	GrouplessAPIPrefixes: sets.NewString("api"),
}

func (p *Proxy) record(req *http.Request) *exchange {
	info, _ := requestParser.NewRequestInfo(req) // with an error it still returns what it understood
	query := req.URL.Query()
	entry := &exchange{Request: Request{
		Verb: info.Verb, Path: info.Path,
		Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name,
		Query:  query,
		DryRun: query.Has("dryRun"),
		Token:  strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "),
		Opened: time.Now(),
	}}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, entry)
	return entry
}

func (e *exchange) measure(resp *http.Response) {
	e.status.Store(int64(resp.StatusCode))
	resp.Body = countedBody{resp.Body, &e.bytes}
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(buf []byte) (int, error) {
	n, err := b.ReadCloser.Read(buf)
	b.count.Add(int64(n))
	return n, err
}
