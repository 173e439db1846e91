package sdks_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// surface is what an SDK offers, as read from its source.
type surface struct {
	resources map[string]sdkResource // by token
	// types holds each type's properties, under a name such as rbac/v1:RoleRef.
	types map[string][]string
}

type sdkResource struct{ inputs, outputs, aliases []string }

func captures(pattern *regexp.Regexp, source string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(source, -1) {
		all = append(all, match[1])
	}
	return all
}

// sources reads the files under dir whose names end in suffix, by path less the suffix.
func sources(t *testing.T, dir, suffix string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if stem, ok := strings.CutSuffix(name, suffix); ok && err == nil {
			var content []byte
			content, err = fs.ReadFile(root, name)
			files[stem] = string(content)
		}
		return err
	}))
	return files
}

var (
	goToken  = regexp.MustCompile(`ctx\.Register(?:RemoteComponent)?Resource\("([^"]+)"`)
	goStruct = regexp.MustCompile(`(?ms)^type (\w+) struct \{\n(.*?)^\}`)
	goField  = regexp.MustCompile("`pulumi:\"([^\"]+)\"`")
	goAlias  = regexp.MustCompile(`Type: pulumi\.String\("(kubernetes:[^"]+)"\)`)
)

func goSurface(t *testing.T) surface {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes").Output()
	require.NoError(t, err)
	s := surface{map[string]sdkResource{}, map[string][]string{}}
	for name, source := range sources(t, strings.TrimSpace(string(dir)), ".go") {
		structs := map[string][]string{}
		for _, match := range goStruct.FindAllStringSubmatch(source, -1) {
			structs[match[1]] = captures(goField, match[2])
		}
		if path.Base(name) == "pulumiTypes" {
			for typeName, fields := range structs {
				s.types[path.Dir(name)+":"+typeName] = fields
			}
		}
		for _, token := range captures(goToken, source) {
			r := sdkResource{aliases: captures(goAlias, source)}
			for typeName, fields := range structs {
				if strings.EqualFold(typeName, path.Base(name)) {
					r.outputs = fields
				} else if strings.EqualFold(typeName, path.Base(name)+"Args") {
					r.inputs = append(r.inputs, fields...)
				}
			}
			if r.inputs != nil { // the yaml package registers every token again
				s.resources[token] = r
			}
		}
	}
	return s
}

var (
	nodeToken       = regexp.MustCompile(`__pulumiType = '([^']+)'`)
	nodeInput       = regexp.MustCompile(`resourceInputs\["([^"]+)"\] = .*args`)
	nodeOutput      = regexp.MustCompile(`resourceInputs\["([^"]+)"\] = undefined`)
	nodeAlias       = regexp.MustCompile(`\{ type: "([^"]+)" \}`)
	nodeDeclaration = regexp.MustCompile(`^( *)(?:export )?(?:declare )?(?:namespace|interface) (\w+) \{`)
	nodeField       = regexp.MustCompile(`^ +([\w$]+)\??: `)
)

func nodeSurface(t *testing.T) surface {
	t.Helper()
	s := surface{map[string]sdkResource{}, map[string][]string{}}
	for _, source := range sources(t, nodeSDK(t), ".js") {
		tokens := captures(nodeToken, source)
		if len(tokens) == 0 || strings.Contains(source, "CollectionComponentResource") {
			continue // no resource, or a component that the SDK itself implements
		}
		token := tokens[0]
		if !strings.Contains(token, ":") {
			token = "pulumi:providers:" + token
		}
		s.resources[token] = sdkResource{captures(nodeInput, source), captures(nodeOutput, source), captures(nodeAlias, source)}
	}
	for _, declarations := range sources(t, path.Join(nodeSDK(t), "types"), "put.d.ts") { // input and output
		var scope []string
		for line := range strings.Lines(declarations) {
			if opened := nodeDeclaration.FindStringSubmatch(line); opened != nil {
				scope = append(scope[:len(opened[1])/4], opened[2])
			} else if field := nodeField.FindStringSubmatch(line); field != nil {
				dir, typeName := path.Split(path.Join(scope...))
				name := path.Clean(dir) + ":" + typeName
				s.types[name] = append(s.types[name], field[1])
			}
		}
	}
	return s
}
