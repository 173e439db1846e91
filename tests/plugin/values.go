package plugin

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"sigs.k8s.io/yaml"
)

// Map holds inputs as JSON would, with [Secret] and [Unknown] at any depth.
type Map = map[string]any

// Secret marks a value in a [Map] as secret.
func Secret(value any) resource.PropertyValue {
	return resource.MakeSecret(resource.NewPropertyValue(value))
}

// Unknown is a value that a preview does not know yet.
func Unknown() resource.PropertyValue { return resource.MakeComputed(resource.NewProperty("")) }

// Properties converts m to the engine's form.
func Properties(m Map) resource.PropertyMap { return resource.NewPropertyMapFromMap(m) }

// YAML parses a literal, and panics if it is malformed.
func YAML(text string) (m Map) {
	if err := yaml.Unmarshal([]byte(text), &m); err != nil {
		panic(fmt.Sprintf("%v in:\n%s", err, text))
	}
	return m
}

// Get returns the plain value at a property path such as
// `spec.ports[0].name`, or nil. It sees through secrets.
func Get(props resource.PropertyMap, path string) any {
	value, _ := parsePath(path).Get(resource.NewPropertyValue(Plain(props)))
	return value.Mappable()
}

// IsSecret reports whether the value at path, or one that holds it, is secret.
func IsSecret(props resource.PropertyMap, path string) bool {
	steps := parsePath(path)
	for i := range steps {
		if value, _ := steps[:i+1].Get(resource.NewProperty(props)); value.IsSecret() {
			return true
		}
	}
	return false
}

// Plain returns props without secret marks.
func Plain(props resource.PropertyMap) Map { return props.MapRepl(nil, reveal) }

func reveal(value resource.PropertyValue) (any, bool) {
	if !value.IsSecret() {
		return nil, false
	}
	return value.SecretValue().Element.MapRepl(nil, reveal), true
}

func parsePath(path string) resource.PropertyPath {
	steps, err := resource.ParsePropertyPath(path)
	if err != nil {
		panic(fmt.Sprintf("property path %q: %v", path, err))
	}
	return steps
}

// Token returns the type token for an apiVersion and a kind.
func Token(apiVersion, kind string) tokens.Type {
	if !strings.Contains(apiVersion, "/") {
		apiVersion = "core/" + apiVersion
	}
	return tokens.Type("kubernetes:" + apiVersion + ":" + kind)
}

// ErrCheckFailed is in the error for inputs that Check or CheckConfig answered with failures.
var ErrCheckFailed = errors.New("check failed")

func checkError(failures []sdk.CheckFailure) (err error) {
	for _, f := range failures {
		err = errors.Join(err, fmt.Errorf("%w: %s: %s", ErrCheckFailed, f.Property, f.Reason))
	}
	return err
}
