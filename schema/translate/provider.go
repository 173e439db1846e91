package translate

import "github.com/readywatch/pulumi-kubernetes/provider/options"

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
func addProvider(pkg *Package, declared []options.Declaration) {
	inputs := optionProperties(pkg, declared)
	pkg.Provider = Resource{
		Object:          Object{Type: "object", Description: "A connection to one Kubernetes cluster."},
		InputProperties: inputs,
	}
	pkg.Config.Variables = map[string]Property{}
	for name, property := range inputs {
		property.DefaultInfo = nil
		pkg.Config.Variables[name] = property
	}
}

// optionProperties also adds the types of nested options to pkg.
func optionProperties(pkg *Package, declared []options.Declaration) map[string]Property {
	properties := map[string]Property{}
	for _, d := range declared {
		property := Property{
			Type:        Type{Type: string(d.Type)},
			Description: optionDescription(d),
			Secret:      d.Secret,
		}
		if variable := OptionVariable(d); copiedBySDKs[variable] {
			property.DefaultInfo = &DefaultInfo{Environment: []string{variable}}
		}
		if d.Type == options.Object {
			name := pkg.Name + ":index:" + d.TypeName
			property.Type = refTo(name)
			pkg.Types[name] = Object{
				Type: "object", Description: d.Description, Properties: optionProperties(pkg, d.Fields),
			}
		}
		properties[d.Name] = property
	}
	return properties
}

// OptionVariable names an option's environment variable. It adds KUBECONFIG,
// which is not declared because client-go reads it.
func OptionVariable(d options.Declaration) string {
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
