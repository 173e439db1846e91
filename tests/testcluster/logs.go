package testcluster

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// logHandler serves the kubelet endpoint to which the API server forwards requests for pod logs.
func (n *Node) logHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		// Not from the cache, which may be behind the status that the caller saw.
		pod, err := n.client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		log, err := containerLog(pod, r.PathValue("container"), r.URL.Query().Get("previous") == "true")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, cut(log, r.URL.Query()))
	})
	return mux
}

func containerLog(pod *corev1.Pod, name string, previous bool) (string, error) {
	var status corev1.ContainerStatus
	for _, candidate := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if candidate.Name == name {
			status = candidate
		}
	}
	exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	switch {
	case previous && status.LastTerminationState.Terminated == nil:
		return "", fmt.Errorf("previous terminated container %q in pod %q not found", name, pod.Name)
	case exit == nil && status.State.Running == nil:
		return "", fmt.Errorf("container %q in pod %q is waiting to start", name, pod.Name)
	case pod.Annotations[LogAnnotation] != "":
		return strings.TrimSuffix(pod.Annotations[LogAnnotation], "\n") + "\n", nil
	case exit != nil && exit.ExitCode == CrashExitCode:
		return "starting\n" + CrashLog + "\n", nil
	default:
		return "starting\n", nil
	}
}

// cut applies a request's limits in a kubelet's order: the last lines, then their first bytes.
func cut(log string, query url.Values) string {
	if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil {
		lines := slices.Collect(strings.Lines(log))
		log = strings.Join(lines[max(0, len(lines)-tail):], "")
	}
	if limit, err := strconv.Atoi(query.Get("limitBytes")); err == nil {
		log = log[:min(limit, len(log))]
	}
	return log
}
