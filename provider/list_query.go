package provider

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// listQuery narrows a List. Its FieldSelector includes the name that was asked for.
type listQuery struct{ Namespace, LabelSelector, FieldSelector string }

// parseListQuery refuses a key that it does not know, since ignoring one would widen the answer.
func parseListQuery(values map[string]any) (listQuery, error) {
	var q listQuery
	var name string
	targets := map[string]*string{"namespace": &q.Namespace, "name": &name, "labelSelector": &q.LabelSelector, "fieldSelector": &q.FieldSelector}
	for key, given := range values {
		text, ok := given.(string)
		switch {
		case targets[key] == nil:
			return q, fmt.Errorf("the query has no %q; use %s", key, strings.Join(slices.Sorted(maps.Keys(targets)), ", "))
		case !ok && given != nil:
			return q, fmt.Errorf("the query's %s must be a string", key)
		}
		*targets[key] = text
	}
	if q.Namespace != "" && len(validation.IsDNS1123Label(q.Namespace)) > 0 {
		return q, fmt.Errorf("%q is not the name of a namespace", q.Namespace)
	}
	if _, err := labels.Parse(q.LabelSelector); err != nil {
		return q, fmt.Errorf("the query's labelSelector is wrong: %w", err)
	}
	if _, err := fields.ParseSelector(q.FieldSelector); err != nil {
		return q, fmt.Errorf("the query's fieldSelector is wrong: %w", err)
	}
	if name != "" {
		named := "metadata.name=" + fields.EscapeValue(name)
		if q.FieldSelector != "" {
			named += ","
		}
		q.FieldSelector = named + q.FieldSelector
	}
	return q, nil
}

// cursor is how far a List has come: the server's own token, and what is left of the limit.
type cursor struct {
	Continue  string
	Remaining int64
}

func unlessUnlimited(limit int64) int64 {
	if limit < 1 {
		return math.MaxInt64
	}
	return limit
}

// openCursor reads a continuation token. The limit counts only on the first page.
func openCursor(token string, limit int64) (cursor, error) {
	if token == "" {
		return cursor{Remaining: unlessUnlimited(limit)}, nil
	}
	text, encodingErr := base64.RawURLEncoding.DecodeString(token)
	number, next, _ := strings.Cut(string(text), " ")
	remaining, err := strconv.ParseInt(number, 10, 64)
	if encodingErr != nil || err != nil || remaining < 1 || next == "" {
		return cursor{}, errors.New("the continuation token is not one that this provider gave; list again from the start")
	}
	return cursor{next, remaining}, nil
}

func (c cursor) token() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", c.Remaining, c.Continue))
}
