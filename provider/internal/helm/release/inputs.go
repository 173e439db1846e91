package release

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// defaultTimeout is in seconds.
const defaultTimeout = 300

// spec is a release's inputs. Stored inputs spell out its zero values.
type spec struct {
	Name      string         `json:"name"`
	Namespace string         `json:"namespace"`
	Values    map[string]any `json:"values"`

	Chart            string      `json:"chart"`
	Version          string      `json:"version"`
	Devel            bool        `json:"devel"`
	Repository       *repository `json:"repositoryOpts,omitempty"`
	DependencyUpdate bool        `json:"dependencyUpdate"`
	Verify           bool        `json:"verify"`
	Keyring          string      `json:"keyring"`

	Lint                     bool   `json:"lint"`
	Postrender               string `json:"postrender"`
	RenderSubchartNotes      bool   `json:"renderSubchartNotes"`
	ResetValues              bool   `json:"resetValues"`
	ReuseValues              bool   `json:"reuseValues"`
	SkipCrds                 bool   `json:"skipCrds"`
	DisableHooks             bool   `json:"disableWebhooks"`
	DisableOpenapiValidation bool   `json:"disableOpenapiValidation"`

	CreateNamespace bool   `json:"createNamespace"`
	Replace         bool   `json:"replace"`
	ForceUpdate     bool   `json:"forceUpdate"`
	RecreatePods    bool   `json:"recreatePods"`
	Description     string `json:"description"`
	MaxHistory      int    `json:"maxHistory,omitempty"`
	TakeOwnership   bool   `json:"takeOwnership,omitempty"`

	Timeout       int  `json:"timeout"`
	SkipAwait     bool `json:"skipAwait"`
	WaitForJobs   bool `json:"waitForJobs"`
	Atomic        bool `json:"atomic"`
	CleanupOnFail bool `json:"cleanupOnFail"`

	// These two have no effect: nulls are always kept, and crd-install hooks went with Helm 2.
	AllowNullValues bool `json:"allowNullValues"`
	DisableCRDHooks bool `json:"disableCRDHooks"`
}

type repository struct {
	Repo     string `json:"repo"`
	CAFile   string `json:"caFile"`
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
	Username string `json:"username"`
	Password string `json:"password"`
}

// shaped returns inputs in the one shape in which they are stored.
func shaped(given map[string]any) map[string]any {
	inputs := filled(tree(spec{Values: map[string]any{}}), given)
	for _, optional := range []string{"maxHistory", "repositoryOpts"} {
		if given[optional] != nil {
			inputs[optional] = given[optional]
		}
	}
	if taking := given["takeOwnership"]; taking != nil && taking != false { // some stacks spell out false, and some do not
		inputs["takeOwnership"] = taking
	}
	if opts, ok := inputs["repositoryOpts"].(map[string]any); ok {
		inputs["repositoryOpts"] = filled(tree(repository{}), opts)
	}
	return inputs
}

func filled(defaults, given map[string]any) map[string]any {
	for key := range defaults {
		if given[key] != nil {
			defaults[key] = given[key]
		}
	}
	return defaults
}

// parseSpec leaves what is unknown at its zero value.
func parseSpec(inputs map[string]any) (spec, error) {
	var s spec
	err := recode(known(inputs), &s)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return s, fmt.Errorf("%s is of type %s, but must be of type %s", wrong.Field, wrong.Value, wrong.Type.Kind())
	}
	return s, err
}

func known(properties map[string]any) any { return value.DropUnknown(runtime.DeepCopyJSON(properties)) }

func recode(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(text, to)
}

// merged lays one set of values over another, and spells numbers as the engine's properties are.
func merged(base, over map[string]any) map[string]any { return tree(helm.MergeValues(base, over)) }

// tree returns a struct, or a map that was read from JSON, as a JSON tree of its own.
func tree(v any) (fields map[string]any) {
	if err := recode(v, &fields); err != nil {
		panic(err)
	}
	return fields
}
