package watch

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Object is one version of an object. It stays encoded until it is asked for,
// because most versions are superseded unread. Of its metadata, only the name,
// UID, resource version and labels are set.
//
// Decoded forms are cached, so an Object is for one goroutine, and they are read-only.
type Object struct {
	metav1.PartialObjectMetadata

	// Raw is the object as the server sent it.
	Raw []byte

	subject types.UID // of an Event
	generic *unstructured.Unstructured
	typed   any
}

// header is the part of an object that is always decoded.
type header struct {
	Metadata struct {
		Name            string            `json:"name"`
		UID             types.UID         `json:"uid"`
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels"`
	} `json:"metadata"`
}

func (h header) object() *Object {
	obj, m := &Object{}, h.Metadata
	obj.Name, obj.UID, obj.ResourceVersion, obj.Labels = m.Name, m.UID, m.ResourceVersion, m.Labels
	return obj
}

func (s scope) parse(raw json.RawMessage) (*Object, error) {
	var event struct {
		header
		InvolvedObject struct {
			UID types.UID `json:"uid"`
		} `json:"involvedObject"`
	}
	var into any = &event.header
	if s.resource == Events {
		into = &event
	}
	if err := utiljson.Unmarshal(raw, into); err != nil {
		return nil, fmt.Errorf("the server's reply is not an object: %w", err)
	}
	obj := event.object()
	obj.Raw, obj.subject = raw, event.InvolvedObject.UID
	return obj, nil
}

func seed(written *unstructured.Unstructured) *Object {
	obj := &Object{generic: written}
	obj.Name, obj.UID, obj.ResourceVersion, obj.Labels = written.GetName(), written.GetUID(), written.GetResourceVersion(), written.GetLabels()
	return obj
}

// Unstructured returns the whole object.
func (o *Object) Unstructured() *unstructured.Unstructured {
	if o.generic == nil {
		o.generic = &unstructured.Unstructured{}
		_ = utiljson.Unmarshal(o.Raw, &o.generic.Object) // it was a JSON object when its header was read
	}
	return o.generic
}

// Decode returns objects as their Go type, leaving out any that do not fit it.
func Decode[T any](objects []*Object) []*T {
	decoded := make([]*T, 0, len(objects))
	for _, obj := range objects {
		value, ok := obj.typed.(*T)
		if !ok {
			if value = new(T); utiljson.Unmarshal(obj.Raw, value) != nil {
				continue
			}
			if meta, ok := any(value).(metav1.Object); ok {
				meta.SetManagedFields(nil)
			}
			obj.typed = value
		}
		decoded = append(decoded, value)
	}
	return decoded
}

// after reports whether version a may be later than b. Versions that are not
// numbers, as from some aggregated APIs, are taken to be when they differ.
func after(a, b string) bool {
	if order, err := resourceversion.CompareResourceVersion(a, b); err == nil {
		return order > 0
	}
	return a != b
}
