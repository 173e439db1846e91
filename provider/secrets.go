package provider

import (
	"encoding/base64"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/redact"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// learnChecked keeps the secrets of checked inputs out of messages. It passes
// over lists, which Check marks whole, with every image and name in them.
func (s *session) learnChecked(inputs decodedObject) {
	for _, secret := range inputs.SecretValues {
		if _, isList := secret.([]any); !isList {
			s.secrets.Learn(secret)
		}
	}
	s.learnPayload(inputs.object)
}

// learnPayload keeps a Secret's values out of messages, whether or not the program marked them.
func (s *session) learnPayload(obj *unstructured.Unstructured) {
	if !object.IsSecret(obj) {
		return
	}
	s.secrets.Learn(obj.Object["stringData"])
	s.secrets.Learn(obj.Object["data"])
	data, _ := obj.Object["data"].(map[string]any)
	for _, entry := range data {
		encoded, _ := entry.(string)
		if plain, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			s.secrets.Learn(string(plain))
		}
	}
}

// withCopies adds to the marks of an object's inputs the places to which
// controllers have copied them: a custom resource's status, and annotations
// that hold a JSON copy of the object.
func withCopies(state *object.State, secrets *wire.Secrets) *wire.Secrets {
	var own redact.Redactor
	learnMarked(&own, state.Inputs.Object, secrets)
	if rules.IsCustom(state.Live) {
		secrets = secrets.With("status", markCopies(&own, state.Live.Object["status"], secrets.Field("status")))
	}
	for key, text := range state.Live.GetAnnotations() {
		if strings.HasPrefix(text, "{") && markCopies(&own, text, nil) != nil {
			secrets = secrets.Mark("metadata", "annotations", key)
		}
	}
	// kubectl's copy may be of values that the inputs no longer have.
	return secrets.Mark("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

func learnMarked(r *redact.Redactor, v any, marks *wire.Secrets) {
	if marks == wire.Whole {
		r.Learn(v)
	} else if fields, ok := v.(map[string]any); ok && marks != nil {
		for key, field := range fields {
			learnMarked(r, field, marks.Field(key))
		}
	}
}

// markCopies adds to marks the parts of v that spell one of r's secrets.
func markCopies(r *redact.Redactor, v any, marks *wire.Secrets) *wire.Secrets {
	switch v := v.(type) {
	case map[string]any:
		for key, field := range v {
			marks = marks.With(key, markCopies(r, field, marks.Field(key)))
		}
	case []any:
		if slices.ContainsFunc(v, func(item any) bool { return markCopies(r, item, nil) != nil }) {
			return wire.Whole
		}
	case string:
		if r.Mask(v) != v {
			return wire.Whole
		}
	}
	return marks
}
