package faultproxy

import (
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Kubeconfig returns the contents of a kubeconfig that leads through the proxy.
// A nil user presents [Token].
func (p *Proxy) Kubeconfig(user *clientcmdapi.AuthInfo) (string, error) {
	const name = "faultproxy"
	config := p.Config()
	if user == nil {
		user = &clientcmdapi.AuthInfo{Token: Token}
	}
	contents, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return string(contents), err
}
