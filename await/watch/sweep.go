package watch

import (
	"net/url"
	"slices"
	"strconv"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/readywatch/pulumi-kubernetes/await/link"
)

// A sweep checks all of a stream's views with one list of metadata. The labels
// that their objects have in common narrow it, and it is cut off at twice their
// number, so that its cost does not depend on their neighbours.

const (
	fewestToSweep = 4
	// crowdedFor is how long views are checked one by one after a sweep has proved useless.
	crowdedFor = 30 * time.Second
	// longestSelector keeps the URL within what proxies accept.
	longestSelector = 2000
)

func (s *stream) sweepable(now time.Time) bool {
	return (s.index == byName || s.index == byService) && !s.unwatched &&
		len(s.views) >= fewestToSweep && now.After(s.crowded)
}

func (s *stream) startSweep() {
	if !s.sweeping {
		s.sweeping = s.hub.launch(s.advisory, false, s.sweep)
	}
}

func (s *stream) sweep() {
	began := time.Now()
	views, selector := s.sweepTargets()
	params := url.Values{"labelSelector": {selector}, "limit": {strconv.Itoa(2*len(views) + fewestToSweep)}}
	found, err := s.hub.list(s.hub.ctx, s.scope, request{path: s.path(), params: params, accept: metadataOnly})
	byKey := map[string][]*Object{}
	for _, obj := range found.objects {
		byKey[s.index.keyOf(obj)] = append(byKey[s.index.keyOf(obj)], obj)
	}

	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.sweeping = false
	if found.truncated || err != nil && !link.Transient(err) {
		s.crowded = time.Now().Add(crowdedFor)
		return
	}
	missed := false
	for _, v := range views {
		switch {
		case err != nil:
			v.fail(err)
		case v.knows(byKey[v.query.key]):
			if v.err != nil {
				v.changed()
			}
			v.err, v.confirmed = nil, began
			v.postpone()
		default:
			missed = missed || v.err == nil
			v.expire()
		}
	}
	if missed {
		s.missed()
	}
}

// sweepTargets returns the views to check, and a selector that their objects all match.
func (s *stream) sweepTargets() (views []*View, selector string) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	var labelSets []map[string]string
	s.each(func(v *View) {
		switch {
		case !v.synced:
			return
		case v.followed != nil:
			labelSets = append(labelSets, v.followed.Labels)
		case s.index == byService:
			labelSets = append(labelSets, map[string]string{discoveryv1.LabelServiceName: v.query.key})
		default:
			labelSets = append(labelSets, nil)
		}
		views = append(views, v)
	})
	return views, covering(labelSets)
}

// covering returns a narrow selector that matches every one of the label sets.
func covering(labelSets []map[string]string) string {
	if len(labelSets) == 0 {
		return ""
	}
	selector := labels.NewSelector()
	for _, key := range sets.List(sets.KeySet(labelSets[0])) {
		values, carriers := sets.New[string](), 0
		for _, set := range labelSets {
			if value, ok := set[key]; ok {
				values.Insert(value)
				carriers++
			}
		}
		if carriers < len(labelSets) {
			continue
		}
		requirement, err := labels.NewRequirement(key, selection.In, sets.List(values))
		if err != nil || len(selector.String())+len(requirement.String()) > longestSelector {
			requirement, err = labels.NewRequirement(key, selection.Exists, nil)
		}
		if err == nil {
			selector = selector.Add(*requirement)
		}
	}
	return selector.String()
}

// knows reports whether the view has the objects that a sweep found for it, or later versions.
func (v *View) knows(found []*Object) bool {
	if v.followed != nil {
		return v.gone || len(found) == 1 && !after(found[0].ResourceVersion, v.followed.ResourceVersion)
	}
	return len(found) == len(v.objects) && !slices.ContainsFunc(found, func(obj *Object) bool {
		known := v.objects[obj.Name]
		return known == nil || after(obj.ResourceVersion, known.ResourceVersion)
	})
}
