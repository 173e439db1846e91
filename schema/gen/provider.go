package main

import (
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

func init() {
	extras = append(extras, func(pkg *pschema.PackageSpec) { addProvider(pkg, options.Declarations()) })
}

// copiedBySDKs are the variables that published SDKs copy into an explicit
// provider's inputs. Ours must copy the same ones, and no default values, or
// changing SDK would change those inputs. The provider itself reads the rest.
var copiedBySDKs = map[string]bool{
	"KUBECONFIG":                               true,
	"PULUMI_K8S_CLIENT_BURST":                  true,
	"PULUMI_K8S_CLIENT_QPS":                    true,
	"PULUMI_K8S_CLIENT_TIMEOUT":                true,
	"PULUMI_K8S_DELETE_UNREACHABLE":            true,
	"PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE":      true,
	"PULUMI_K8S_ENABLE_PATCH_FORCE":            true,
	"PULUMI_K8S_ENABLE_SECRET_MUTABLE":         true,
	"PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY":      true,
	"PULUMI_K8S_HELM_DRIVER":                   true,
	"PULUMI_K8S_HELM_PLUGINS_PATH":             true,
	"PULUMI_K8S_HELM_REGISTRY_CONFIG_PATH":     true,
	"PULUMI_K8S_HELM_REPOSITORY_CACHE":         true,
	"PULUMI_K8S_HELM_REPOSITORY_CONFIG_PATH":   true,
	"PULUMI_K8S_SKIP_UPDATE_UNREACHABLE":       true,
	"PULUMI_K8S_SUPPRESS_DEPRECATION_WARNINGS": true,
	"PULUMI_K8S_SUPPRESS_HELM_HOOK_WARNINGS":   true,
	"PULUMI_K8S_UPSERT_EXISTING_OBJECTS":       true,
}

// addProvider adds the options, as a provider resource's inputs and as stack configuration.
func addProvider(pkg *pschema.PackageSpec, declared []options.Declaration) {
	inputs := optionProperties(pkg, declared)
	pkg.Provider = &pschema.ResourceSpec{
		ObjectTypeSpec:  pschema.ObjectTypeSpec{Type: "object", Description: "A connection to one Kubernetes cluster."},
		InputProperties: inputs,
	}
	pkg.Config.Variables = map[string]pschema.PropertySpec{}
	for name, property := range inputs {
		property.DefaultInfo = nil
		pkg.Config.Variables[name] = property
	}
}

// optionProperties also adds the types of nested options to pkg.
func optionProperties(pkg *pschema.PackageSpec, declared []options.Declaration) map[string]pschema.PropertySpec {
	properties := map[string]pschema.PropertySpec{}
	for _, d := range declared {
		property := pschema.PropertySpec{
			TypeSpec:    pschema.TypeSpec{Type: string(d.Type)},
			Description: optionDescription(d),
			Secret:      d.Secret,
		}
		if variable := optionVariable(d); copiedBySDKs[variable] {
			property.DefaultInfo = &pschema.DefaultSpec{Environment: []string{variable}}
		}
		if d.Type == options.Object {
			name := packageName + ":index:" + d.TypeName
			property.TypeSpec = refTo(name)
			pkg.Types[name] = pschema.ComplexTypeSpec{ObjectTypeSpec: pschema.ObjectTypeSpec{
				Type: "object", Description: d.Description, Properties: optionProperties(pkg, d.Fields),
			}}
		}
		properties[d.Name] = property
	}
	return properties
}

// optionVariable adds KUBECONFIG, which is not declared because client-go reads it.
func optionVariable(d options.Declaration) string {
	if d.Name == "kubeconfig" {
		return "KUBECONFIG"
	}
	return d.Env
}

func optionDescription(d options.Declaration) string {
	text := d.Description
	if d.Default != "" {
		text += " The default is `" + d.Default + "`."
	}
	if d.Env != "" {
		text += " When it is not set, `" + d.Env + "` applies."
	}
	return text
}
