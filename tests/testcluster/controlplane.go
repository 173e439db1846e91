package testcluster

import (
	"maps"
	"os"
	"path/filepath"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// portAttempts allows for another process taking a port between its choice and its use.
const portAttempts = 3

// apiServerFlags keep every address that the server could dial on loopback.
var apiServerFlags = map[string]string{
	"advertise-address":               loopback,
	"service-cluster-ip-range":        "127.77.0.0/16",
	"endpoint-reconciler-type":        "none",
	"kubelet-preferred-address-types": "InternalIP",
	// Replaces envtest's value, so that a missing ServiceAccount stops a pod as it really does.
	"disable-admission-plugins": "TaintNodesByCondition",
	// Without this, open watches hold a stopping server for a minute.
	"shutdown-send-retry-after": "true",
}

func startControlPlane(p *processes, options Options) (plane *envtest.ControlPlane, err error) {
	flags := maps.Clone(apiServerFlags)
	maps.Copy(flags, options.APIServerFlags)
	for range portAttempts {
		plane = &envtest.ControlPlane{
			Etcd: &envtest.Etcd{
				Path: p.launcher(etcd), DataDir: filepath.Join(p.dir, "data"),
				Out: p.logs[etcd], Err: p.logs[etcd], StartTimeout: Patience, StopTimeout: Patience,
			},
			APIServer: &envtest.APIServer{
				Path: p.launcher(apiServer),
				Out:  p.logs[apiServer], Err: p.logs[apiServer], StartTimeout: Patience, StopTimeout: Patience,
			},
		}
		if plane.APIServer.CertDir, err = os.MkdirTemp(p.dir, "certificates"); err != nil {
			return nil, err
		}
		plane.Etcd.Configure().Set("unsafe-no-fsync", "true").Set("log-level", "error")
		for name, value := range flags {
			plane.APIServer.Configure().Set(name, value)
		}
		if err = plane.Start(); err == nil {
			return plane, nil
		}
	}
	return nil, err
}

func startControllers(p *processes, plane *envtest.ControlPlane, kubeconfig string) error {
	path := filepath.Join(p.dir, "kubeconfig")
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		return err
	}
	return p.start(controllerManager,
		"--kubeconfig="+path,
		"--secure-port=0",
		"--leader-elect=false",
		"--controllers=*,-node-lifecycle-controller", // the node sends no heartbeats
		"--kube-api-qps=5000",
		"--kube-api-burst=10000",
		"--service-account-private-key-file="+filepath.Join(plane.APIServer.CertDir, "sa-signer.key"), // written by envtest
		"--flex-volume-plugin-dir="+filepath.Join(p.dir, "volume-plugins"),                            // the default is made under /usr
	)
}
