package main

import pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

const (
	repositoryOptsType = "kubernetes:helm.sh/v4:RepositoryOpts"
	postRendererType   = "kubernetes:helm.sh/v4:PostRenderer"
)

// properties are an object's, by name.
type properties = map[string]pschema.PropertySpec

var (
	booleanType = pschema.TypeSpec{Type: "boolean"}
	assetType   = pschema.TypeSpec{Ref: "pulumi.json#/Asset"}
)

func described(spec pschema.TypeSpec, description string) pschema.PropertySpec {
	return pschema.PropertySpec{TypeSpec: spec, Description: description}
}

func init() { extras = append(extras, addManifestComponents, addChart) }

// componentSpec adds what every component has to the inputs of one.
func componentSpec(description string, inputs properties, required ...string) pschema.ResourceSpec {
	inputs["resourcePrefix"] = described(stringType, "What the children's names start with, before a colon. "+
		"The default is the component's name; an empty string means no prefix.")
	inputs["skipAwait"] = described(booleanType, "Do not wait for the children to be ready.")
	return pschema.ResourceSpec{
		IsComponent: true, InputProperties: inputs, RequiredInputs: required,
		ObjectTypeSpec: pschema.ObjectTypeSpec{Type: "object", Description: description, Properties: properties{
			"resources": described(arrayOf(jsonType), "The children, one for each object."),
		}},
	}
}

func addManifestComponents(pkg *pschema.PackageSpec) {
	pkg.Resources["kubernetes:yaml/v2:ConfigFile"] = componentSpec("The objects of one YAML or JSON file, each as a resource.", properties{
		"file": described(stringType, "The file's path, or its HTTP or HTTPS URL."),
	}, "file")
	pkg.Resources["kubernetes:yaml/v2:ConfigGroup"] = componentSpec("The objects of several files, of YAML text and of the program, each as a resource.", properties{
		"files": described(arrayOf(stringType), "Paths, patterns such as `manifests/*.yaml`, and HTTP or HTTPS URLs."),
		"yaml":  described(stringType, "YAML or JSON text."),
		"objs":  described(arrayOf(jsonType), "Objects, each with an apiVersion, a kind and a name."),
	})
	pkg.Resources["kubernetes:kustomize/v2:Directory"] = componentSpec("The objects of a kustomization, each as a resource.", properties{
		"directory": described(stringType, "The kustomization's directory, or a git URL that kustomize accepts."),
		"namespace": described(stringType, "The namespace of objects that name none. The default is the provider's."),
	}, "directory")
}

func addChart(pkg *pschema.PackageSpec) {
	pkg.Resources["kubernetes:helm.sh/v4:Chart"] = componentSpec("The objects of a Helm chart, each as a resource. "+
		"Its hooks run, but there is no Helm release.", properties{
		"chart":            described(stringType, "A directory, an archive, a URL, an `oci://` reference, or a chart's name in a repository."),
		"version":          described(stringType, "The chart's version, or a range. The default is the newest release."),
		"devel":            described(booleanType, "Without a version, consider pre-releases too."),
		"name":             described(stringType, "The release name that templates see. The default is the component's name."),
		"namespace":        described(stringType, "The release's namespace, and that of objects that name none. The default is the provider's."),
		"repositoryOpts":   described(refTo(repositoryOptsType), "The repository, and the credentials for it."),
		"plainHttp":        described(booleanType, "Speak to an OCI registry without TLS."),
		"dependencyUpdate": described(booleanType, "Fetch missing dependencies by Chart.yaml instead of Chart.lock."),
		"verify":           described(booleanType, "Check the chart's provenance file."),
		"keyring":          described(assetType, "The public keys for `verify`."),
		"valueYamlFiles":   described(arrayOf(assetType), "Values files, each laid over the one before."),
		"values": described(pschema.TypeSpec{Type: "object", AdditionalProperties: &jsonType},
			"Values, laid over the files. An asset stands for its text."),
		"skipCrds":     described(booleanType, "Leave out the chart's crds/ directory."),
		"includeHooks": described(booleanType, "With renderYamlToDirectory, write the hooks too, except tests."),
		"postRenderer": described(refTo(postRendererType), "A program that edits the rendered objects."),
	}, "chart")
	password := described(stringType, "The password or token.")
	password.Secret = true
	pkg.Types[repositoryOptsType] = pschema.ComplexTypeSpec{ObjectTypeSpec: pschema.ObjectTypeSpec{
		Type: "object", Description: "Where a chart comes from.", Properties: properties{
			"repo":     described(stringType, "The repository's URL."),
			"username": described(stringType, "The user to log in as."),
			"password": password,
			"caFile":   described(assetType, "The authorities that sign the server's certificate, as PEM."),
			"certFile": described(assetType, "The client's certificate, as PEM."),
			"keyFile":  described(assetType, "The client's key, as PEM."),
		},
	}}
	pkg.Types[postRendererType] = pschema.ComplexTypeSpec{ObjectTypeSpec: pschema.ObjectTypeSpec{
		Type: "object", Description: "A program that reads YAML on its standard input, and writes the YAML to use.",
		Required: []string{"command"}, Properties: properties{
			"command": described(stringType, "The program's path, or its name on PATH. No shell is involved."),
			"args":    described(arrayOf(stringType), "Its arguments."),
		},
	}}
}
