package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/kustomize"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// typeNames words the types of JSON, and the kinds of Go that hold them.
var typeNames = map[string]string{
	"string": "a string", "number": "a number", "bool": "a boolean",
	"array": "a list", "slice": "a list", "object": "an object", "struct": "an object",
}

// decodeArgs reads the inputs that T names, and ignores the rest.
func decodeArgs[T any](inputs map[string]any) (args T, err error) {
	text, err := json.Marshal(inputs)
	if err == nil {
		err = json.Unmarshal(text, &args)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("the input %s has %s where %s belongs", wrong.Field, typeNames[wrong.Value], typeNames[wrong.Type.Kind().String()])
	}
	return args, err
}

// secretsIn lists the secrets within one input.
func (c *construction) secretsIn(input string) []value.Path {
	return wire.SecretPaths(c.req.GetInputs().GetFields()[input])
}

func (c *construction) readConfigFile(ctx context.Context) error {
	args, err := decodeArgs[struct {
		File string `json:"file"`
	}](c.inputs.Values)
	if err == nil {
		c.contents.objects, err = manifest.ReadFile(ctx, args.File)
	}
	return err
}

func (c *construction) readConfigGroup(ctx context.Context) error {
	args, err := decodeArgs[struct {
		Files []string   `json:"files"`
		YAML  string     `json:"yaml"`
		Objs  []struct{} `json:"objs"`
	}](c.inputs.Values)
	if err != nil {
		return err
	}
	if c.contents.objects, err = manifest.ReadFiles(ctx, args.Files); err != nil {
		return err
	}
	inline, err := manifest.DecodeNamed("the yaml input", []byte(args.YAML))
	if err != nil {
		return err
	}
	for _, obj := range inline {
		c.contents.add(obj, c.secretsIn("yaml"))
	}
	secrets := c.secretsIn("objs")
	for i := range args.Objs {
		fields, _ := value.At(c.inputs.Values, "objs", i).(map[string]any)
		if err := c.contents.addGiven(&unstructured.Unstructured{Object: fields}, within(secrets, i)); err != nil {
			return fmt.Errorf("objs[%d]: %w", i, err)
		}
	}
	return nil
}

// within returns the paths that lead through a key or an index, from there on.
func within[Step string | int](paths []value.Path, step Step) []value.Path {
	var inner []value.Path
	for _, path := range paths {
		if len(path) == 0 {
			return []value.Path{path}
		}
		if path[0] == any(step) {
			inner = append(inner, path[1:])
		}
	}
	return inner
}

type directoryArgs struct {
	Directory string `json:"directory"`
}

func (c *construction) readDirectory(ctx context.Context) error {
	args, err := decodeArgs[directoryArgs](c.inputs.Values)
	if err == nil {
		c.contents.objects, err = kustomize.Build(ctx, args.Directory, kustomize.Options{Unrestricted: true, Helm: c.helm.Inflate})
	}
	return err
}
