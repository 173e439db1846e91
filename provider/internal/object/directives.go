package object

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

const (
	autonamedAnnotation = "pulumi.com/autonamed"
	// SkipAwaitAnnotation turns an object's wait off.
	SkipAwaitAnnotation = "pulumi.com/skipAwait"
)

// directives is what an object's pulumi.com annotations ask for.
type directives struct {
	autonamed, force, replaceUnready bool
	// skipAwait is nil when the provider's option decides.
	skipAwait   *bool
	waitFor     []rules.Expectation
	timeout     time.Duration
	manager     string
	propagation metav1.DeletionPropagation
}

// directiveParsers leave their field alone when they fail.
var directiveParsers = map[string]func(d *directives, text string) error{
	autonamedAnnotation:         func(d *directives, text string) error { return parseFlag(&d.autonamed, text) },
	"pulumi.com/patchForce":     func(d *directives, text string) error { return parseFlag(&d.force, text) },
	"pulumi.com/replaceUnready": func(d *directives, text string) error { return parseFlag(&d.replaceUnready, text) },
	SkipAwaitAnnotation: func(d *directives, text string) error {
		skip := new(bool)
		err := parseFlag(skip, text)
		if err == nil {
			d.skipAwait = skip
		}
		return err
	},
	"pulumi.com/waitFor": func(d *directives, text string) error {
		waitFor, err := rules.ParseWaitFor(text)
		if err == nil {
			d.waitFor = waitFor
		}
		return err
	},
	"pulumi.com/timeoutSeconds": func(d *directives, text string) error {
		seconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return fmt.Errorf("%q is not a number of seconds; write one such as \"300\"", text)
		}
		d.timeout = time.Duration(seconds) * time.Second //nolint:gosec // 31 bits
		return nil
	},
	"pulumi.com/patchFieldManager": func(d *directives, text string) error {
		if faults := metavalidation.ValidateFieldManager(text, field.NewPath("manager")); len(faults) > 0 {
			return errors.New("a field manager's name has at most 128 characters, all printable; choose another")
		}
		d.manager = text
		return nil
	},
	"pulumi.com/deletionPropagationPolicy": func(d *directives, text string) error {
		for _, policy := range []metav1.DeletionPropagation{
			metav1.DeletePropagationForeground, metav1.DeletePropagationBackground, metav1.DeletePropagationOrphan,
		} {
			if strings.EqualFold(text, string(policy)) {
				d.propagation = policy
				return nil
			}
		}
		return fmt.Errorf("%q is not a policy; write foreground, background or orphan", text)
	},
}

func parseFlag(flag *bool, text string) error {
	if text != "true" && text != "false" {
		return fmt.Errorf("%q is not a switch; write \"true\" or \"false\"", text)
	}
	*flag = text == "true"
	return nil
}

// directivesOf reads the annotations that are well formed. Check reports the rest.
func directivesOf(obj *unstructured.Unstructured) directives {
	d, _ := parseDirectives(obj)
	return d
}

// badDirective is an annotation that asks for nothing that can be done.
type badDirective struct {
	key string
	err error
}

func parseDirectives(obj *unstructured.Unstructured) (directives, []badDirective) {
	d := directives{propagation: metav1.DeletePropagationForeground}
	var bad []badDirective
	annotations, _ := value.At(obj.Object, "metadata", "annotations").(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if err := d.parse(key, annotations[key]); err != nil {
			bad = append(bad, badDirective{key, err})
		}
	}
	return d, bad
}

func (d *directives) parse(key string, given any) error {
	parse, ok := directiveParsers[key]
	if !ok {
		for known := range directiveParsers {
			if strings.EqualFold(known, key) {
				return fmt.Errorf("case matters; write %s", known)
			}
		}
		return nil
	}
	text, ok := given.(string)
	switch {
	case !ok:
		return errors.New("its value is not a string; put it in quotes")
	case text == "" || text == value.Unknown:
		return nil
	}
	return parse(d, text)
}

// skips reports whether the object is not to be awaited.
func (d directives) skips(byDefault bool) bool {
	if d.skipAwait != nil {
		return *d.skipAwait
	}
	return byDefault && len(d.waitFor) == 0
}
