package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// Member is what a component knows of one of its objects. It stays out of the
// object's inputs, where it would show as a change to an existing stack.
type Member struct {
	// Group names the component.
	Group string
	// Shared marks one of a chart's crds/, which may exist already.
	Shared bool
	// Backend names a workload of the group that a Service selects.
	Backend struct{ APIVersion, Kind, Name string }
	// Wide is set by [Client.Expect].
	Wide []wideInteger
}

// wideInteger is a number that the engine, which has only floats, will round.
type wideInteger struct {
	Path  value.Path
	Exact int64
}

func findWide(v any, path value.Path, found *[]wideInteger) {
	switch v := v.(type) {
	case map[string]any:
		for key, field := range v {
			findWide(field, append(path, key), found)
		}
	case []any:
		for i, item := range v {
			findWide(item, append(path, i), found)
		}
	case int64:
		if v > 1<<53 || v < -1<<53 {
			*found = append(*found, wideInteger{slices.Clone(path), v})
		}
	}
}

// unround puts exact integers back into a request's body, unless a transformation changed them.
func (m Member) unround(body *unstructured.Unstructured) *unstructured.Unstructured {
	for _, wide := range m.Wide {
		given := value.At(body.Object, wide.Path...)
		if n, ok := given.(int64); ok {
			given = float64(n)
		}
		if given != float64(wide.Exact) {
			continue
		}
		switch last := len(wide.Path) - 1; parent := value.At(body.Object, wide.Path[:last]...).(type) {
		case map[string]any:
			parent[wide.Path[last].(string)] = wide.Exact
		case []any:
			parent[wide.Path[last].(int)] = wide.Exact
		}
	}
	return body
}

type memberKey struct {
	kind schema.GroupKind
	id   string
}

func keyOf(obj *unstructured.Unstructured) memberKey {
	return memberKey{obj.GroupVersionKind().GroupKind(), id(obj)}
}

// Expect records that a component is about to register obj. It returns what to give as the input [NoteKey], if anything.
func (c *Client) Expect(obj *unstructured.Unstructured, member Member) (note string) {
	c.Declare(obj)
	findWide(obj.Object, make(value.Path, 0, 32), &member.Wide)
	c.members.Store(keyOf(obj), member)
	if c.waiter != nil {
		c.waiter.Expect(member.Group, obj)
	}
	return member.note()
}

func (c *Client) member(obj *unstructured.Unstructured) Member {
	stored, _ := c.members.Load(keyOf(obj))
	member, _ := stored.(Member)
	return member
}

// Checked reports whether this run's program declares obj, under any resource.
func (c *Client) Checked(obj *unstructured.Unstructured) bool {
	key := keyOf(obj)
	if _, ok := c.checked.Load(key); ok {
		return true
	}
	key.id = obj.GetName()
	_, ok := c.checked.Load(key)
	return ok
}
