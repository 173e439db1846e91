package testcluster

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// ContextName names the context, cluster and user in a kubeconfig from [KubeconfigFor].
const ContextName = "test"

// KubeconfigFor returns the contents of a kubeconfig for a connection, such as a user's or a proxy's.
func KubeconfigFor(config *rest.Config) string {
	contents, err := clientcmd.Write(api.Config{
		CurrentContext: ContextName,
		Contexts:       map[string]*api.Context{ContextName: {Cluster: ContextName, AuthInfo: ContextName}},
		Clusters:       map[string]*api.Cluster{ContextName: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*api.AuthInfo{ContextName: {
			Token: config.BearerToken, Exec: config.ExecProvider, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData,
		}},
	})
	must(err)
	return string(contents)
}
