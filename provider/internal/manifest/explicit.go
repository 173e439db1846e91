package manifest

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

const (
	dependsOnAnnotation = "config.kubernetes.io/depends-on"
	mutationAnnotation  = "config.kubernetes.io/apply-time-mutation"
)

// explicitEdges links each object to its Namespace, its CRD and what its annotations name.
func (set *siblings) explicitEdges() (graph, error) {
	edges := make(graph, len(set.all))
	var problems []error
	for _, member := range set.all {
		edges.link(member, set.findGlobal(namespaceKind, member.namespace))
		edges.link(member, set.crds[member.kind])
		problems = append(problems,
			set.linkAnnotation(edges, member, dependsOnAnnotation, parseDependsOn),
			set.linkAnnotation(edges, member, mutationAnnotation, parseMutation))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	edges.tidy()
	cycle := edges.cycle()
	if cycle == nil {
		return edges, nil
	}
	steps := make([]string, len(cycle))
	for i, vertex := range cycle {
		steps[i] = set.all[vertex].String()
	}
	return nil, fmt.Errorf("objects depend on each other in a cycle: %s; remove one of the references in %s or %s",
		strings.Join(steps, " -> "), dependsOnAnnotation, mutationAnnotation)
}

func (set *siblings) linkAnnotation(edges graph, member *sibling, key string, parse func(string) ([]identity, error)) error {
	value := member.annotation(key)
	if strings.TrimSpace(value) == "" {
		return nil
	}
	targets, err := parse(value)
	if err != nil {
		return fmt.Errorf("%s: annotation %s: %w", member, key, err)
	}
	for _, target := range targets {
		if set.byID[target] == nil {
			return fmt.Errorf("%s: annotation %s names %s in group %q, which is not part of this component; %s",
				member, key, target, target.kind.Group, set.remedy(target))
		}
		edges.link(member, set.byID[target])
	}
	return nil
}

func (set *siblings) remedy(missing identity) string {
	if near := set.findGlobal(missing.kind, missing.name); near != nil {
		return fmt.Sprintf("did you mean %s?", near)
	}
	return "correct the reference, or use the dependsOn resource option for an object outside it"
}

func parseDependsOn(value string) ([]identity, error) {
	var targets []identity
	for reference := range strings.SplitSeq(value, ",") {
		var group, namespace, kind, name string
		switch parts := strings.Split(strings.TrimSpace(reference), "/"); {
		case len(parts) == 3:
			group, kind, name = parts[0], parts[1], parts[2]
		case len(parts) == 5 && parts[1] == "namespaces":
			group, namespace, kind, name = parts[0], parts[2], parts[3], parts[4]
		default:
			return nil, fmt.Errorf("reference %d is neither group/Kind/name nor group/namespaces/namespace/Kind/name (the core group is empty)", len(targets)+1)
		}
		targets = append(targets, identity{canonical(schema.GroupVersionKind{Group: group, Kind: kind}).GroupKind(), namespace, name})
	}
	return targets, nil
}

func parseMutation(value string) ([]identity, error) {
	var substitutions []struct {
		SourceRef struct{ APIVersion, Group, Kind, Namespace, Name string }
	}
	if yaml.Unmarshal([]byte(value), &substitutions) != nil {
		return nil, errors.New("it must be a YAML list of substitutions, each with a sourceRef")
	}
	targets := make([]identity, len(substitutions))
	for i, substitution := range substitutions {
		source := substitution.SourceRef
		gvk := schema.FromAPIVersionAndKind(source.APIVersion, source.Kind)
		if source.Group != "" {
			gvk.Group = source.Group
		}
		targets[i] = identity{canonical(gvk).GroupKind(), source.Namespace, source.Name}
	}
	return targets, nil
}
