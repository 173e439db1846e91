package manifest

import "slices"

// maxFanOut is the most edges that one object gets to the members of a group.
const maxFanOut = 8

// inference finds what must, and what had better, come before each sibling.
//
// An edge holds its object back at any parallelism, so a wrong one can hang an
// update that would have worked. Edges therefore come from references alone, and
// never lead to something that may itself be waiting for a workload. Guesses are
// hints, which only shape the order of registration.
type inference struct {
	*siblings
	edges     graph
	hints     graph // has further vertices, which stand for sets of siblings
	tiers     []int
	groups    map[group][]*sibling
	chained   map[group]bool
	workloads []*workload
}

// group names siblings that are needed together.
type group struct{ purpose, key string }

// infer returns the order-only edges, and the order of registration.
func (set *siblings) infer(explicit graph) (after graph, order []int) {
	n := len(set.all)
	in := &inference{
		siblings: set, edges: make(graph, n), hints: make(graph, n), tiers: make([]int, n),
		groups: map[group][]*sibling{}, chained: map[group]bool{},
	}
	for _, member := range set.all {
		in.enrol(member)
	}
	for _, member := range set.all {
		in.tiers[member.index] = in.tierOf(member)
		in.followReferences(member)
	}
	for _, w := range in.workloads {
		in.followPodReferences(w)
	}
	in.followDefinitions(explicit)
	services := newBackends(in)
	for _, member := range set.all {
		if member.kind == serviceKind {
			member.backends = services.of(member)
		}
	}
	in.placeWorkloads(services)
	in.hintAtMentions(services)
	in.hintAtCustomReferences()

	after = withoutCycles(in.edges, explicit)
	binding := explicit.union(after)
	return after, in.hints.union(binding).refine(binding.sorted(in.tiers))
}

// withoutCycles drops the inferred edges that are on a cycle, or are explicit already.
func withoutCycles(inferred, explicit graph) graph {
	inferred.tidy()
	component, _ := explicit.union(inferred).components()
	for vertex, edges := range inferred {
		inferred[vertex] = slices.DeleteFunc(edges, func(earlier int) bool {
			_, repeated := slices.BinarySearch(explicit[vertex], earlier)
			return repeated || component[earlier] == component[vertex]
		})
	}
	return inferred
}

// follow adds an edge, if there is a sibling to follow. What a user waits for may
// be the follower's own doing, so that is only a hint.
func (in *inference) follow(from, to *sibling) {
	if to != nil && hasWaitFor(to) {
		in.hints.link(from, to)
	} else {
		in.edges.link(from, to)
	}
}

// followAll makes a sibling follow a whole group. The members of a large one follow
// each other instead, so that edges do not multiply.
func (in *inference) followAll(from *sibling, g group) {
	members := in.groups[g]
	if len(members) > maxFanOut {
		for i := 1; i < len(members) && !in.chained[g]; i++ {
			in.follow(members[i], members[i-1])
		}
		in.chained[g] = true
		members = members[len(members)-1:]
	}
	for _, member := range members {
		in.follow(from, member)
	}
}

func (in *inference) join(member *sibling, purpose, key string) {
	g := group{purpose, key}
	in.groups[g] = append(in.groups[g], member)
}

func hasWaitFor(member *sibling) bool {
	return member.annotation("pulumi.com/waitFor") != "" && member.annotation("pulumi.com/skipAwait") != "true"
}
