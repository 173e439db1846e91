package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/readywatch/pulumi-kubernetes/provider/options"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubeconfigs with an auth-provider
)

// connection is what a provider's options resolve to.
type connection struct {
	config    *rest.Config
	namespace string
	// origin says where the server's address came from.
	origin string
}

// resolve reads the kubeconfig that opts gives, or else the ambient one.
func resolve(opts options.Options) (connection, error) {
	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: opts.Context,
		Context:        clientcmdapi.Context{Cluster: opts.Cluster},
	}
	if strings.TrimSpace(opts.Kubeconfig) != "" {
		raw, source, err := loadGiven(opts.Kubeconfig)
		if err != nil {
			return connection{}, err
		}
		// A direct config never falls back to the pod's service account.
		return connect(clientcmd.NewNonInteractiveClientConfig(*raw, "", overrides, nil), overrides, source)
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules, rules.WarnIfAllMissing = nil, false
	source := strings.Join(rules.Precedence, ", ") + " (read because the provider has no kubeconfig option)"
	return connect(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), overrides, source)
}

// loadGiven reads a kubeconfig option, and describes it for messages.
func loadGiven(option string) (raw *clientcmdapi.Config, source string, err error) {
	given, source := strings.TrimSpace(option), "the provider's kubeconfig option"
	if strings.ContainsAny(given, "\n{") && !exists(given) {
		raw, err = clientcmd.Load([]byte(option))
		return raw, source, malformed(source, err)
	}
	paths := filepath.SplitList(given)
	if exists(expandHome(given)) {
		paths = []string{given}
	}
	for i, path := range paths {
		paths[i] = expandHome(path)
	}
	if !slices.ContainsFunc(paths, exists) {
		return nil, "", noSuchFile(given)
	}
	source = fmt.Sprintf("%s (%s)", given, source)
	raw, err = (&clientcmd.ClientConfigLoadingRules{Precedence: paths}).Load()
	return raw, source, malformed(source, err)
}

func connect(loader clientcmd.ClientConfig, overrides *clientcmd.ConfigOverrides, source string) (connection, error) {
	raw, err := loader.RawConfig()
	if err != nil {
		return connection{}, malformed(source, err)
	}
	context := cmp.Or(overrides.CurrentContext, raw.CurrentContext)
	if context != "" && raw.Contexts[context] == nil {
		return connection{}, fmt.Errorf("there is no context %q in %s; set the provider's context option to one of %q",
			context, source, sortedKeys(raw.Contexts))
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return connection{}, fmt.Errorf("no cluster is selected in %s, which has the contexts %q; "+
			"set the provider's kubeconfig or context option", source, sortedKeys(raw.Contexts))
	}
	if err != nil {
		return connection{}, fmt.Errorf("cannot use %s: %w", source, err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return connection{}, fmt.Errorf("cannot use %s: %w", source, err)
	}
	if config.AuthProvider != nil && config.AuthConfigPersister == nil {
		config.AuthConfigPersister = keepInMemory{}
	}
	origin := fmt.Sprintf("context %q in %s", context, source)
	if context == "" && overrides.Context.Cluster == "" {
		origin = "the pod's KUBERNETES_SERVICE_HOST, read because there is no kubeconfig"
	}
	return connection{config, namespace, origin}, nil
}

// keepInMemory stops an auth-provider from saving refreshed tokens.
type keepInMemory struct{}

func (keepInMemory) Persist(map[string]string) error { return nil }

// safeDetail matches the parts of a parser's error that cannot quote the file.
var safeDetail = regexp.MustCompile(`line \d+: [a-zA-Z ]*('.'[a-z ]*)*|cannot unmarshal \w+ into Go struct field [\w.-]+|` +
	`illegal base64 data|duplicate name|permission denied|is a directory`)

func malformed(source string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read %s: %s; check it with `kubectl config view`",
		source, cmp.Or(strings.TrimSpace(safeDetail.FindString(err.Error())), "it is not a kubeconfig"))
}

func noSuchFile(given string) error {
	// What is not shaped like a path may be a token, or a kubeconfig in base64.
	if len(given) <= 200 && strings.ContainsAny(given, `/\`) {
		return fmt.Errorf("the provider's kubeconfig option names %s, which does not exist; correct the path", given)
	}
	return errors.New("the provider's kubeconfig option is neither a kubeconfig's contents nor the path of a file that exists")
}

func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sortedKeys(contexts map[string]*clientcmdapi.Context) []string {
	return slices.Sorted(maps.Keys(contexts))
}
