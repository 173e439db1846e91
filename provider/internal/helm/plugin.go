package helm

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// downloader is a Helm plugin's command for schemes such as s3://.
type downloader struct {
	name, dir string
	command   []string
}

func findDownloader(pluginsDirs, scheme string) (downloader, error) {
	for _, root := range filepath.SplitList(pluginsDirs) {
		entries, _ := os.ReadDir(root)
		for _, entry := range entries {
			var plugin struct {
				Name        string
				Downloaders []struct {
					Command   string
					Protocols []string
				}
			}
			dir := filepath.Join(root, entry.Name())
			if data, err := os.ReadFile(filepath.Join(dir, "plugin.yaml")); err != nil || yaml.Unmarshal(data, &plugin) != nil {
				continue
			}
			for _, offer := range plugin.Downloaders {
				if command := strings.Fields(offer.Command); len(command) > 0 && slices.Contains(offer.Protocols, scheme) {
					return downloader{plugin.Name, dir, command}, nil
				}
			}
		}
	}
	return downloader{}, fmt.Errorf("no Helm plugin in %q downloads %s:// addresses; install one with `helm plugin install`", pluginsDirs, scheme)
}

// getByPlugin speaks Helm's protocol for downloader plugins. They take TLS files by
// path, so they get only those that the repositories file names.
func (s *site) getByPlugin(ctx context.Context, file *url.URL, login Repository, content *bounded) error {
	plugin, err := findDownloader(s.pluginsDir, file.Scheme)
	if err != nil {
		return err
	}
	args := slices.Concat(plugin.command[1:], []string{s.known.CertFile, s.known.KeyFile, s.known.CAFile, file.String()})
	cmd := exec.CommandContext(ctx, filepath.Join(plugin.dir, plugin.command[0]), args...)
	cmd.Env = append(os.Environ(),
		"HELM_PLUGINS="+s.pluginsDir, "HELM_PLUGIN_NAME="+plugin.name, "HELM_PLUGIN_DIR="+plugin.dir,
		"HELM_PLUGIN_USERNAME="+login.Username, "HELM_PLUGIN_PASSWORD="+login.Password,
		"HELM_PLUGIN_PASS_CREDENTIALS_ALL="+strconv.FormatBool(s.known.PassCredentialsAll))
	if err := runProgram(ctx, cmd, content); err != nil {
		return fmt.Errorf("plugin %q: %w", plugin.name, err)
	}
	return nil
}
