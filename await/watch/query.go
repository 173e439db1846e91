package watch

import (
	"net/url"
	"path"
	"strconv"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Resources that waits look at besides their own.
var (
	Pods           = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	Events         = schema.GroupVersionResource{Version: "v1", Resource: "events"}
	EndpointSlices = discoveryv1.SchemeGroupVersion.WithResource("endpointslices")
)

// A Query selects objects. Queries are comparable.
type Query struct {
	scope
	// key picks the query's objects out of those in scope.
	key   string
	index index
	limit int

	unwatched, advisory bool
	// edition is set for a query that is read only once.
	edition string
	// log holds the parameters of a query for a pod's log.
	log string
}

// scope is what one watch covers.
type scope struct {
	resource       schema.GroupVersionResource
	namespace      string
	labels, fields string
}

// index is a way to find the views that an object belongs to.
type index int

const (
	whole index = iota
	byName
	byService
	bySubject
)

func (i index) keyOf(obj *Object) string {
	return [...]string{"", obj.Name, obj.Labels[discoveryv1.LabelServiceName], string(obj.subject)}[i]
}

// Named selects one object. It needs only the permission to get it.
func Named(resource schema.GroupVersionResource, namespace, name string) Query {
	q := Query{scope: scope{resource: resource, namespace: namespace}, key: name, index: byName}
	// Neighbouring pods change too often to be worth hearing of, and neighbouring Secrets are not ours to see.
	if resource.Group == "" && (resource.Resource == "pods" || resource.Resource == "secrets") {
		q.fields = fields.OneTermEqualSelector("metadata.name", name).String()
	}
	return q
}

// Matching selects objects by a label selector and a field selector, which the server applies.
func Matching(resource schema.GroupVersionResource, namespace, labelSelector, fieldSelector string) Query {
	return Query{scope: scope{resource, namespace, labelSelector, fieldSelector}}
}

// EndpointsOf selects a Service's EndpointSlices.
func EndpointsOf(namespace, service string) Query {
	return Query{scope: scope{resource: EndpointSlices, namespace: namespace}, key: service, index: byService}
}

// WarningsAbout selects the warning Events about an object.
func WarningsAbout(namespace string, subject types.UID) Query {
	return Query{scope: scope{resource: Events, namespace: namespace, fields: "type=Warning"}, key: string(subject), index: bySubject}
}

// LogOf selects the end of a container's log, as one object whose [Object.Raw] is the text.
func LogOf(namespace, pod, container string, previous bool, lines, bytes int) Query {
	q := Named(Pods, namespace, pod)
	q.log = url.Values{
		"container": {container}, "previous": {strconv.FormatBool(previous)},
		"tailLines": {strconv.Itoa(lines)}, "limitBytes": {strconv.Itoa(bytes)},
	}.Encode()
	return q.Polled().Advisory()
}

// Polled returns a query that is read every few seconds instead of watched.
func (q Query) Polled() Query {
	q.unwatched = true
	return q
}

// Sample returns a polled query for at most n of the objects.
func (q Query) Sample(n int) Query {
	q.limit = n
	return q.Polled()
}

// Once returns a query that is read until that succeeds, and then no more.
// Queries of different editions differ.
func (q Query) Once(edition string) Query {
	q.edition = "#" + edition
	return q.Polled()
}

// Advisory returns a query that no verdict waits for. It has a small budget of
// its own, so it never delays one that is not advisory.
func (q Query) Advisory() Query {
	q.advisory = true
	return q
}

// IsAdvisory reports whether no verdict waits for q.
func (q Query) IsAdvisory() bool { return q.advisory }

func (s scope) path() string {
	root := path.Join("/apis", s.resource.Group, s.resource.Version)
	if s.resource.Group == "" {
		root = "/api/" + s.resource.Version
	}
	if s.namespace != "" {
		root += "/namespaces/" + s.namespace
	}
	return root + "/" + s.resource.Resource
}

func (s scope) params() url.Values {
	return url.Values{"labelSelector": {s.labels}, "fieldSelector": {s.fields}}
}

// request returns the read that answers q.
func (q Query) request() request {
	r := request{path: q.path(), params: q.params(), advisory: q.advisory}
	switch q.index {
	case byName:
		r.name = q.key
		r.params, _ = url.ParseQuery(q.log)
		if q.log != "" {
			r.subresource, r.accept = "log", "application/json, */*"
		}
	case byService:
		r.params.Set("labelSelector", discoveryv1.LabelServiceName+"="+q.key)
	case bySubject:
		r.params.Set("fieldSelector", q.fields+",involvedObject.uid="+fields.EscapeValue(q.key))
	}
	if q.limit > 0 {
		r.params.Set("limit", strconv.Itoa(q.limit))
	}
	return r
}
