package main

import (
	"maps"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const (
	releaseRepositoryType = "kubernetes:helm.sh/v3:RepositoryOpts"
	releaseStatusType     = "kubernetes:helm.sh/v3:ReleaseStatus"
)

var wholeNumberType = pschema.TypeSpec{Type: "integer"}

func init() { extras = append(extras, addRelease, addReleaseTypes) }

func addRelease(pkg *pschema.PackageSpec) {
	inputs := releaseProperties()
	outputs := maps.Clone(inputs)
	inputs["compat"] = pschema.PropertySpec{TypeSpec: stringType, Const: "true", Description: "Set by SDKs, and ignored."}
	outputs["status"] = described(refTo(releaseStatusType), "The release's latest revision.")
	pkg.Resources["kubernetes:helm.sh/v3:Release"] = pschema.ResourceSpec{
		InputProperties: inputs, RequiredInputs: []string{"chart"},
		ObjectTypeSpec: pschema.ObjectTypeSpec{
			Type: "object", Properties: outputs, Required: []string{"chart", "status"},
			Description: "A Helm release, as one resource. The helm CLI can list it, read it and roll it back.",
		},
	}
}

func releaseProperties() properties {
	anyMap := pschema.TypeSpec{Type: "object", AdditionalProperties: &jsonType}
	return properties{
		"name":           described(stringType, "The release's name. The default is the resource's, with a random suffix."),
		"namespace":      described(stringType, "The release's namespace. The default is the provider's."),
		"values":         described(anyMap, "Values, laid over valueYamlFiles. A null removes one of the chart's defaults."),
		"valueYamlFiles": described(arrayOf(assetType), "Values files, each laid over the one before."),

		"chart":            described(stringType, "A directory, an archive, a URL, an `oci://` reference, or a chart's name in a repository."),
		"version":          described(stringType, "The chart's version, or a range. The default is the newest release."),
		"devel":            described(booleanType, "Without a version, consider pre-releases too."),
		"repositoryOpts":   described(refTo(releaseRepositoryType), "The repository, and the credentials for it."),
		"dependencyUpdate": described(booleanType, "Fetch missing dependencies by Chart.yaml instead of Chart.lock."),
		"verify":           described(booleanType, "Check the chart's provenance against keyring."),
		"keyring":          described(stringType, "The file of public keys for verify. The default is `~/.gnupg/pubring.gpg`."),

		"lint":                     described(booleanType, "Fail if Helm's linter finds an error in the chart."),
		"postrender":               described(stringType, "A program that gets the manifests on standard input, and prints those to use."),
		"renderSubchartNotes":      described(booleanType, "Add the subcharts' notes to the chart's."),
		"resetValues":              described(booleanType, "On an upgrade, keep none of the deployed values."),
		"reuseValues":              described(booleanType, "On an upgrade, lay values over the deployed ones. resetValues overrides it."),
		"skipCrds":                 described(booleanType, "Do not install the chart's `crds/`."),
		"takeOwnership":            described(booleanType, "Adopt objects that exist already, whoever made them. They are then deleted with the release."),
		"disableWebhooks":          described(booleanType, "Run none of the chart's hooks."),
		"disableOpenapiValidation": described(booleanType, "Do not warn of unknown fields in the chart's objects."),

		"createNamespace": described(booleanType, "Create the namespace if it is missing. It stays when the release is uninstalled."),
		"replace":         described(booleanType, "Install over a failed release of the same name."),
		"forceUpdate":     described(booleanType, "On an upgrade, overwrite each object whole instead of patching it."),
		"recreatePods":    described(booleanType, "On an upgrade or a rollback, delete the workloads' pods."),
		"description":     described(stringType, "The revision's description in `helm history`."),
		"maxHistory":      described(wholeNumberType, "How many revisions to keep. The default, 0, keeps all."),

		"timeout":       described(wholeNumberType, "Seconds that each hook, round of writes or wait may take. The default is 300."),
		"skipAwait":     described(booleanType, "Do not wait for objects to be ready, or gone. Hooks are awaited regardless."),
		"waitForJobs":   described(booleanType, "Also wait for Jobs to complete, unless skipAwait is set."),
		"atomic":        described(booleanType, "Uninstall a failed install, and roll back a failed upgrade. It overrides skipAwait."),
		"cleanupOnFail": described(booleanType, "Delete the objects that a failed upgrade created."),

		"resourceNames": described(pschema.TypeSpec{Type: "object", AdditionalProperties: new(arrayOf(stringType))},
			"The names of the release's objects, by kind and API version. As an input it is ignored."),
		"manifest":        described(anyMap, "It has no effect, and is never set."),
		"allowNullValues": described(booleanType, "It has no effect: null values are always kept."),
		"disableCRDHooks": described(booleanType, "It has no effect: `crd-install` hooks went with Helm 2."),
	}
}

func addReleaseTypes(pkg *pschema.PackageSpec) {
	password := described(stringType, "The password for the repository or registry.")
	password.Secret = true
	pkg.Types[releaseRepositoryType] = pschema.ComplexTypeSpec{ObjectTypeSpec: pschema.ObjectTypeSpec{
		Type: "object", Description: "Where a release's chart is, and how to log in there.", Properties: properties{
			"repo":     described(stringType, "The repository's URL, or the name that `helm repo add` gave it."),
			"username": described(stringType, "The user name for the repository or registry."),
			"password": password,
			"caFile":   described(stringType, "The path of the authority that signed the server's certificate."),
			"certFile": described(stringType, "The path of a client certificate."),
			"keyFile":  described(stringType, "The path of the client certificate's key."),
		},
	}}
	pkg.Types[releaseStatusType] = pschema.ComplexTypeSpec{ObjectTypeSpec: pschema.ObjectTypeSpec{
		Type: "object", Description: "A revision of a release.", Required: []string{"status"}, Properties: properties{
			"name":       described(stringType, "The release's name."),
			"namespace":  described(stringType, "The release's namespace."),
			"revision":   described(wholeNumberType, "The revision's number, from 1."),
			"status":     described(stringType, "Helm's word for where the revision stands, such as `deployed` or `failed`."),
			"chart":      described(stringType, "The chart's name."),
			"version":    described(stringType, "The chart's version."),
			"appVersion": described(stringType, "The version of the application in the chart."),
		},
	}}
}
