package release

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// sourceComment is how Helm says which template a document came from.
var sourceComment = regexp.MustCompile(`^(?:---\n)?# Source: (.*)`)

// documents maps a YAML document to its objects, which must not be changed. Parsing
// is most of what a large release costs, and an upgrade meets most documents four times.
type documents map[string][]*unstructured.Unstructured

func split(text string) (all []string, _ error) {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		all = append(all, strings.TrimPrefix(string(document), "---\n"))
	}
}

// objects returns a manifest's objects, in order.
func (d documents) objects(text string) ([]*unstructured.Unstructured, error) {
	all, err := split(text)
	if err != nil {
		return nil, err
	}
	return d.parseAll(all)
}

func (d documents) parseAll(all []string) (objects []*unstructured.Unstructured, err error) {
	for _, document := range all {
		parsed, seen := d[document]
		if !seen {
			if parsed, err = parse(document); err != nil {
				return nil, err
			}
			if sourceComment.MatchString(document) { // not crds/, which are large and met once
				d[document] = parsed
			}
		}
		objects = append(objects, parsed...)
	}
	return objects, nil
}

func parse(document string) ([]*unstructured.Unstructured, error) {
	name := "the chart's output"
	if source := sourceComment.FindStringSubmatch(document); source != nil {
		name = "the output of " + source[1]
	}
	objects, err := manifest.Decode(name, []byte(document))
	if err == nil {
		objects, err = manifest.Flatten(objects)
	}
	for _, obj := range objects {
		// Helm would drop them all without a word when it adds its own.
		for _, field := range []string{"labels", "annotations"} {
			entries, _ := value.At(obj.Object, "metadata", field).(map[string]any)
			for key, entry := range entries {
				if _, ok := entry.(string); !ok && entry != nil {
					return nil, fmt.Errorf("%s: the value of %q in metadata.%s is not a string; put it in quotes", name, key, field)
				}
			}
		}
	}
	return objects, err
}

// resourceNames groups names by kind and version. They have a namespace only where the chart spells one out.
func resourceNames(objects []*unstructured.Unstructured) map[string][]string {
	names := map[string][]string{}
	for _, obj := range objects {
		key := obj.GroupVersionKind().GroupKind().String() + "/" + obj.GetAPIVersion()
		names[key] = append(names[key], strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/"))
	}
	for key, group := range names {
		slices.Sort(group)
		names[key] = slices.Compact(group)
	}
	return names
}
