package manifest

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
)

var errUntyped = errors.New("every object needs an apiVersion and a kind")

// Decode reads YAML or JSON into objects, in the order of the text, and leaves
// Lists unexpanded. Empty documents are skipped; any other must have an apiVersion
// and a kind. Errors call the text name, give a line, and quote no value.
func Decode(name string, data []byte) ([]*unstructured.Unstructured, error) {
	return decode(name, data, func(obj *unstructured.Unstructured, _ int) ([]*unstructured.Unstructured, error) {
		_, err := flatten(obj, checkType)
		return []*unstructured.Unstructured{obj}, err
	})
}

// DecodeLenient is Decode for callers that must pass over mappings without an
// apiVersion or a kind. It returns, for a warning, the error of each one skipped.
func DecodeLenient(name string, data []byte) (objs []*unstructured.Unstructured, skipped []error, err error) {
	objs, err = decode(name, data, func(obj *unstructured.Unstructured, line int) ([]*unstructured.Unstructured, error) {
		err := checkType(obj)
		if errors.Is(err, errUntyped) {
			skipped = append(skipped, &document.Error{File: name, Line: line, Problem: err.Error()})
			return nil, nil
		}
		return []*unstructured.Unstructured{obj}, err
	})
	return objs, skipped, err
}

// DecodeNamed is Decode and then Flatten, for objects that are bound for NewPlan. It
// also requires their names, while it still knows the line to blame.
func DecodeNamed(name string, data []byte) ([]*unstructured.Unstructured, error) {
	return decode(name, data, func(obj *unstructured.Unstructured, _ int) ([]*unstructured.Unstructured, error) {
		return flatten(obj, checkIdentity)
	})
}

// decode collects what accept makes of each document.
func decode(name string, data []byte, accept func(obj *unstructured.Unstructured, line int) ([]*unstructured.Unstructured, error),
) ([]*unstructured.Unstructured, error) {
	documents, err := mappings(name, data)
	if err != nil {
		return nil, err
	}
	var objs []*unstructured.Unstructured
	for _, doc := range documents {
		accepted, err := accept(&unstructured.Unstructured{Object: doc.fields}, doc.line)
		if err != nil {
			return nil, &document.Error{File: name, Line: doc.line, Problem: err.Error()}
		}
		objs = append(objs, accepted...)
	}
	return objs, nil
}

// DecodeValues reads a Helm values file. Several documents are merged, as Helm
// merges them; none gives an empty map. Whole numbers are int64, where Helm's own
// reader has float64.
func DecodeValues(name string, data []byte) (map[string]any, error) {
	documents, err := mappings(name, data)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, doc := range documents {
		MergeValues(values, doc.fields)
	}
	return values, nil
}

// MergeValues lays over on top of values, as a later values file is laid on an
// earlier one: maps merge, and anything else replaces, null included. It changes
// values, which then shares parts of over.
func MergeValues(values, over map[string]any) {
	for key, value := range over {
		upper, upperIsMap := value.(map[string]any)
		if lower, ok := values[key].(map[string]any); ok && upperIsMap {
			MergeValues(lower, upper)
		} else {
			values[key] = value
		}
	}
}

type mapping struct {
	line   int
	fields map[string]any
}

// mappings returns the documents that are not empty, all of which must be mappings.
func mappings(name string, data []byte) ([]mapping, error) {
	documents, err := document.Parse(name, data)
	if err != nil {
		return nil, err
	}
	var result []mapping
	for _, doc := range documents {
		fields, ok := doc.Value.(map[string]any)
		if !ok {
			return nil, &document.Error{File: name, Line: doc.Line, Problem: "the document is " + shape(doc.Value) + `, not a mapping of "key: value" pairs`}
		}
		if len(fields) > 0 {
			result = append(result, mapping{doc.Line, fields})
		}
	}
	return result, nil
}

// shape describes a value without giving it away.
func shape(value any) string {
	switch value.(type) {
	case map[string]any:
		return "a mapping"
	case []any:
		return "a list"
	case string:
		return "plain text"
	case bool:
		return "a boolean"
	default:
		return "a number"
	}
}

func checkType(obj *unstructured.Unstructured) error {
	for _, field := range []string{"kind", "apiVersion"} {
		if err := checkString(field, obj.Object[field]); err != nil {
			return err
		}
		if text(obj.Object, field) == "" {
			return fmt.Errorf("%s is missing: %w", field, errUntyped)
		}
	}
	if gv, err := schema.ParseGroupVersion(obj.GetAPIVersion()); err != nil || gv.Version == "" {
		return errors.New("apiVersion must be a version, or group/version")
	}
	return nil
}

func checkIdentity(obj *unstructured.Unstructured) error {
	if err := checkType(obj); err != nil {
		return err
	}
	metadata, _ := obj.Object["metadata"].(map[string]any)
	for _, field := range []string{"name", "namespace"} {
		if err := checkString("metadata."+field, metadata[field]); err != nil {
			return err
		}
	}
	switch {
	case obj.GetName() != "":
		return nil
	case obj.GetGenerateName() != "":
		return fmt.Errorf("the %s needs metadata.name: with generateName it could not be found again", obj.GetKind())
	}
	return fmt.Errorf("the %s needs metadata.name", obj.GetKind())
}

// checkString catches the likes of "namespace: no", which would count as unset.
func checkString(field string, value any) error {
	content, ok := value.(string)
	if !ok && value != nil {
		return fmt.Errorf("%s must be a string, but reads as %s; quote it", field, shape(value))
	}
	if strings.ContainsFunc(content, unicode.IsControl) { // it would reach the terminal in a resource's name
		return fmt.Errorf("%s has a line break or another control character; remove it", field)
	}
	return nil
}

// text returns the string at a path, or "".
func text(fields map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(fields, path...)
	return value
}
