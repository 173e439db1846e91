// Package object checks, diffs, writes, reads and deletes one Kubernetes object.
// It works on plain JSON trees, and knows nothing of gRPC or of secret marks.
package object

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

// Client works on the objects of one provider. It is safe for concurrent use.
type Client struct {
	cluster  *cluster.Cluster
	waiter   *await.Waiter
	opts     options.Options
	crds     crdLedger
	members  sync.Map // memberKey to Member
	checked  sync.Map // memberKey, without a namespace for kinds known to have none
	upserted sync.Map // memberKey to the field manager of the resource that took the object over in this run
	rendered sync.Map // the paths of the files that this run has written
	// offline says once that previews go without the cluster.
	offline sync.Once
}

// NewClient returns a client. waiter may be nil only if the cluster has no link.
func NewClient(c *cluster.Cluster, waiter *await.Waiter, opts options.Options) *Client {
	return &Client{cluster: c, waiter: waiter, opts: opts}
}

// State is what a stack stores of an object.
type State struct {
	Live, Inputs      *unstructured.Unstructured
	InitialAPIVersion string
	FieldManager      string
	// Borrowed is set for a shared object that was there already, and unlike
	// Inputs. It is left as it is until the inputs themselves change.
	Borrowed bool
	// Unready says that the last wait did not succeed. The engine knows that
	// too, but forgets it after a refresh that reports no error.
	Unready bool
}

// ID is the resource's ID: namespace/name, or the name alone.
func (s *State) ID() string { return id(s.Live) }

// Operation holds what the engine says about a call, besides the object.
type Operation struct {
	Token   Token
	Preview bool
	// Timeout is the resource's customTimeouts entry, or zero.
	Timeout       time.Duration
	IgnoreChanges []value.Path
	// FromChart makes an unknown field a warning: the user cannot edit the template.
	FromChart bool
}

// begin starts the one deadline that covers an operation.
func (c *Client) begin(ctx context.Context, op Operation, d directives) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, cmp.Or(op.Timeout, d.timeout, time.Duration(c.opts.DefaultTimeoutSeconds)*time.Second))
}

// locate finds where the cluster keeps obj.
func (c *Client) locate(ctx context.Context, obj *unstructured.Unstructured) (cluster.Ref, error) {
	mapping, err := c.cluster.Map(ctx, obj.GroupVersionKind())
	ref := cluster.Ref{Resource: mapping.Resource, Name: obj.GetName()}
	if mapping.Namespaced {
		ref.Namespace = cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
	}
	return ref, err
}

// addressed copies obj into the body of a request to ref.
func addressed(obj *unstructured.Unstructured, ref cluster.Ref) *unstructured.Unstructured {
	body := obj.DeepCopy()
	body.SetName(ref.Name)
	body.SetNamespace(ref.Namespace)
	return body
}

// identity returns an object that names obj and says nothing else.
func identity(obj *unstructured.Unstructured) *unstructured.Unstructured {
	bare := &unstructured.Unstructured{}
	bare.SetGroupVersionKind(obj.GroupVersionKind())
	bare.SetName(obj.GetName())
	bare.SetNamespace(obj.GetNamespace())
	return bare
}

func id(obj *unstructured.Unstructured) string {
	if namespace := obj.GetNamespace(); namespace != "" {
		return namespace + "/" + obj.GetName()
	}
	return obj.GetName()
}

// Describe names an object in a message.
func Describe(obj *unstructured.Unstructured) string {
	if name := obj.GetName(); name == "" || name == value.Unknown {
		return obj.GetKind()
	}
	return fmt.Sprintf("%s %q", obj.GetKind(), id(obj))
}

// setEntry sets a label or an annotation. Unlike the accessors of Unstructured,
// it keeps entries that are not strings, and leaves an unknown map alone.
func setEntry(obj *unstructured.Unstructured, field, key, text string) {
	_ = unstructured.SetNestedField(obj.Object, text, "metadata", field, key)
}

// dropAnnotations removes annotations, and their map if that empties it.
func dropAnnotations(obj *unstructured.Unstructured, keys ...string) {
	all, ok := value.At(obj.Object, "metadata", "annotations").(map[string]any)
	for _, key := range keys {
		delete(all, key)
	}
	if ok && len(all) == 0 {
		obj.SetAnnotations(nil)
	}
}
