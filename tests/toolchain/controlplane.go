package toolchain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

const (
	// KubernetesVariable names the environment variable that picks the control plane's version.
	KubernetesVariable = "READYWATCH_KUBERNETES_VERSION"
	// DefaultKubernetes is the control plane's version unless [KubernetesVariable] is set.
	DefaultKubernetes = "1.34.3"

	assetsVariable   = "KUBEBUILDER_ASSETS"
	officialReleases = "https://dl.k8s.io/release"
)

var (
	controlPlanePrograms = []string{"kube-apiserver", "kube-controller-manager"}
	releaseVersion       = regexp.MustCompile(`^\d+\.\d+\.\d+$`)
)

// ControlPlane returns a directory that holds kube-apiserver and
// kube-controller-manager. They come from KUBEBUILDER_ASSETS, else from
// conda-forge if micromamba or conda is installed, else from Kubernetes' releases.
func ControlPlane(ctx context.Context) (string, error) {
	return controlPlane(ctx, officialReleases)
}

func controlPlane(ctx context.Context, releases string) (string, error) {
	if dir := os.Getenv(assetsVariable); dir != "" {
		return givenAssets(dir)
	}
	version := strings.TrimPrefix(cmp.Or(os.Getenv(KubernetesVariable), DefaultKubernetes), "v")
	if !releaseVersion.MatchString(version) {
		return "", fmt.Errorf("%s is %q: give a full version, such as %s", KubernetesVariable, version, DefaultKubernetes)
	}
	return cached(ctx, "kubernetes-"+version, func(staging string) error {
		for _, installer := range []string{"micromamba", "conda"} {
			if _, err := exec.LookPath(installer); err == nil {
				return installFromConda(ctx, installer, version, staging)
			}
		}
		return downloadRelease(ctx, releases, version, staging)
	})
}

func givenAssets(dir string) (string, error) {
	for _, program := range controlPlanePrograms {
		if !exists(filepath.Join(dir, program)) {
			return "", fmt.Errorf("%[1]s (%[2]s) has no %[3]s: put one there, or unset %[1]s to have the control plane installed",
				assetsVariable, dir, program)
		}
	}
	return filepath.Abs(dir)
}

func installFromConda(ctx context.Context, installer, version, dir string) error {
	announce("installing Kubernetes %s from conda-forge with %s", version, installer)
	prefix := filepath.Join(dir, "environment")
	err := run(ctx, dir, installer, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+version)
	if err != nil {
		return err
	}
	// The programs need nothing else from the environment.
	for _, program := range controlPlanePrograms {
		if err := os.Rename(filepath.Join(prefix, "bin", program), filepath.Join(dir, program)); err != nil {
			return err
		}
	}
	return os.RemoveAll(prefix)
}

func downloadRelease(ctx context.Context, releases, version, dir string) error {
	for _, program := range controlPlanePrograms {
		url := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", releases, version, runtime.GOOS, runtime.GOARCH, program)
		announce("downloading %s", url)
		if err := downloadVerified(ctx, url, filepath.Join(dir, program)); err != nil {
			return fmt.Errorf("%w\nInstall micromamba, or set %s to a directory that holds %s",
				err, assetsVariable, strings.Join(controlPlanePrograms, " and "))
		}
	}
	return nil
}

func downloadVerified(ctx context.Context, url, path string) error {
	var published strings.Builder
	if err := download(ctx, url+".sha256", &published); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := errors.Join(download(ctx, url, io.MultiWriter(file, hash)), file.Close()); err != nil {
		return err
	}
	if got, want := hex.EncodeToString(hash.Sum(nil)), strings.TrimSpace(published.String()); got != want {
		return fmt.Errorf("%s has the checksum %s, but %.64q is published", url, got, want)
	}
	return nil
}

func download(ctx context.Context, url string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("downloading %s: %s", url, response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
