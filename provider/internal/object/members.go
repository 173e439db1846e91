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

	wide []wideInteger
}

// wideInteger is a number that the engine, which has only floats, will round.
type wideInteger struct {
	path  value.Path
	exact int64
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
	for _, wide := range m.wide {
		given := value.At(body.Object, wide.path...)
		if n, ok := given.(int64); ok {
			given = float64(n)
		}
		if given != float64(wide.exact) {
			continue
		}
		switch last := len(wide.path) - 1; parent := value.At(body.Object, wide.path[:last]...).(type) {
		case map[string]any:
			parent[wide.path[last].(string)] = wide.exact
		case []any:
			parent[wide.path[last].(int)] = wide.exact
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

// Expect records that a component is about to register obj.
func (c *Client) Expect(obj *unstructured.Unstructured, member Member) {
	c.Declare(obj)
	findWide(obj.Object, make(value.Path, 0, 32), &member.wide)
	c.members.Store(keyOf(obj), member)
	if c.waiter != nil {
		c.waiter.Expect(member.Group, obj)
	}
}

func (c *Client) member(obj *unstructured.Unstructured) Member {
	stored, _ := c.members.Load(keyOf(obj))
	member, _ := stored.(Member)
	return member
}

// SharedKey is an input that says what [Member].Shared does, and that Check removes.
// The engine may give a component and its children different default providers,
// and [Client.Expect] reaches only its own process.
const SharedKey = "__shared"

func (c *Client) takeSharedKey(inputs *unstructured.Unstructured) {
	if inputs.Object[SharedKey] == true {
		member := c.member(inputs)
		member.Shared = true
		c.members.Store(keyOf(inputs), member)
	}
	delete(inputs.Object, SharedKey)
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
