package faultproxy

import (
	"encoding/json"
	"net/http"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BrokenAPI acts as if an aggregated API server for version v1 of group were
// registered but down: discovery lists the group, and its paths answer 503.
// Inject it for [All].
func BrokenAPI(group string) Fault {
	unavailable := Status(http.StatusServiceUnavailable)
	return func(req *http.Request, next Next) (*http.Response, error) {
		switch {
		case strings.Contains(req.URL.Path, "/apis/"+group):
			return unavailable(req, next)
		case req.URL.Path == "/apis":
			return listStaleGroup(group, req, next)
		}
		return next(req)
	}
}

// groupList holds either form of discovery: Items if aggregated, else Groups.
type groupList struct {
	metav1.TypeMeta `json:",inline"`

	Items  []discoveryv2.APIGroupDiscovery `json:"items,omitempty"`
	Groups []metav1.APIGroup               `json:"groups,omitempty"`
}

func listStaleGroup(group string, req *http.Request, next Next) (*http.Response, error) {
	req.Header.Del("Accept-Encoding")
	req.Header.Del("If-None-Match")
	resp, err := next(req)
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	defer func() { _ = resp.Body.Close() }()
	var list groupList
	if err := json.NewDecoder(resp.Body).Decode(&list); err != nil {
		return nil, err
	}
	list.addStale(group)
	reply, err := jsonReply(http.StatusOK, list)
	if err == nil {
		reply.Header.Set("Content-Type", resp.Header.Get("Content-Type")) // it tells the two forms apart
	}
	return reply, err
}

func (l *groupList) addStale(group string) {
	if l.Kind == "APIGroupList" {
		version := metav1.GroupVersionForDiscovery{GroupVersion: group + "/v1", Version: "v1"}
		l.Groups = append(l.Groups, metav1.APIGroup{
			Name: group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version,
		})
		return
	}
	l.Items = append(l.Items, discoveryv2.APIGroupDiscovery{
		ObjectMeta: metav1.ObjectMeta{Name: group},
		Versions:   []discoveryv2.APIVersionDiscovery{{Version: "v1", Freshness: discoveryv2.DiscoveryFreshnessStale}},
	})
}
