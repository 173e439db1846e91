package object

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// NoteKey is an input that carries a [Member] from a component to the Check of its child,
// which removes it. The engine may give the two different default providers, and
// [Client.Expect] reaches only its own process.
const NoteKey = "__component"

// note encodes m, or is empty if no other process needs it. JSON would not keep the types in a path.
func (m Member) note() string {
	if !m.Shared && len(m.Wide) == 0 && m.Backend.Kind == "" {
		return ""
	}
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(m) // paths hold only strings and ints
	return base64.StdEncoding.EncodeToString(encoded.Bytes())
}

// takeNote removes the note from inputs, and does what Expect would have done in this process.
func (c *Client) takeNote(inputs *unstructured.Unstructured) {
	note, _ := inputs.Object[NoteKey].(string)
	delete(inputs.Object, NoteKey)
	var m Member
	if note == "" || gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(note))).Decode(&m) != nil {
		return
	}
	if _, expected := c.members.Swap(keyOf(inputs), m); expected || c.waiter == nil || m.Backend.Kind == "" {
		return
	}
	// A Pod has its labels in its own metadata, and other workloads in their template.
	metadata := map[string]any{"name": m.Backend.Name, "labels": value.At(inputs.Object, "spec", "selector")}
	c.waiter.Expect(m.Group, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": m.Backend.APIVersion, "kind": m.Backend.Kind, "metadata": metadata,
		"spec": map[string]any{"template": map[string]any{"metadata": metadata}},
	}})
}
