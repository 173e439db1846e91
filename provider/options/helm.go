package options

// HelmReleaseSettings locates Helm's storage and configuration. An empty path means Helm's own default.
type HelmReleaseSettings struct {
	Driver               string `name:"driver" env:"PULUMI_K8S_HELM_DRIVER" default:"secret" doc:"Where releases are stored: secret, configmap, memory or sql."`
	PluginsPath          string `name:"pluginsPath" env:"PULUMI_K8S_HELM_PLUGINS_PATH" doc:"The directory of Helm's plugins."`
	RegistryConfigPath   string `name:"registryConfigPath" env:"PULUMI_K8S_HELM_REGISTRY_CONFIG_PATH" doc:"The file of credentials for OCI registries."`
	RepositoryConfigPath string `name:"repositoryConfigPath" env:"PULUMI_K8S_HELM_REPOSITORY_CONFIG_PATH" doc:"The file that gives repositories their names and URLs."`
	RepositoryCache      string `name:"repositoryCache" env:"PULUMI_K8S_HELM_REPOSITORY_CACHE" doc:"The directory of cached repository indexes."`
}
