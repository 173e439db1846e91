package provider

import (
	"slices"
	"strings"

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

// withCopies adds to the marks of an object's inputs the places to which
// controllers have copied them: a custom resource's status, and annotations
// that hold a JSON copy of the object.
func withCopies(state *object.State, secrets *wire.Secrets) *wire.Secrets {
	if state == nil {
		return secrets
	}
	var own redact.Redactor
	learnMarked(&own, state.Inputs.Object, marksOf(state.Live, secrets))
	if rules.IsCustom(state.Live) {
		secrets = secrets.With("status", markCopies(&own, state.Live.Object["status"], secrets.Field("status")))
	}
	for key, text := range state.Live.GetAnnotations() {
		if strings.HasPrefix(text, "{") && markCopies(&own, text, nil) != nil {
			secrets = secrets.Mark("metadata", "annotations", key)
		}
	}
	return secrets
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
