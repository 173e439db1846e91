package manifest

import (
	"container/heap"
	"slices"
)

// graph lists, for each vertex, the vertices that come before it.
type graph [][]int

// link makes from follow to, if there is one.
func (g graph) link(from, to *sibling) {
	if to != nil {
		g[from.index] = append(g[from.index], to.index)
	}
}

// tidy sorts the edges and drops repeats.
func (g graph) tidy() {
	for vertex, edges := range g {
		slices.Sort(edges)
		g[vertex] = slices.Compact(edges)
	}
}

// union returns a graph with the edges of both. The other may have fewer vertices.
func (g graph) union(other graph) graph {
	both := slices.Clone(g)
	for vertex, edges := range other {
		both[vertex] = slices.Concat(both[vertex], edges)
	}
	return both
}

// components numbers the strongly connected components, by Tarjan's algorithm, and
// returns the number of each vertex. An edge is on a cycle if its ends have the same.
func (g graph) components() (component []int, count int) {
	const open = -1
	component = slices.Repeat([]int{open}, len(g))
	depth := make([]int, len(g)) // on the stack, from 1; 0 until visited
	var stack []int
	var visit func(vertex int) int
	visit = func(vertex int) (lowest int) {
		stack = append(stack, vertex)
		depth[vertex], lowest = len(stack), len(stack)
		for _, next := range g[vertex] {
			if depth[next] == 0 {
				lowest = min(lowest, visit(next))
			} else if component[next] == open {
				lowest = min(lowest, depth[next])
			}
		}
		if lowest == depth[vertex] {
			for _, member := range stack[lowest-1:] {
				component[member] = count
			}
			stack = stack[:lowest-1]
			count++
		}
		return lowest
	}
	for vertex := range g {
		if depth[vertex] == 0 {
			visit(vertex)
		}
	}
	return component, count
}

// cycle returns a path that ends where it starts, or nil if there is none.
func (g graph) cycle() []int {
	component, _ := g.components()
	onward := func(vertex int) int {
		return slices.IndexFunc(g[vertex], func(next int) bool { return component[next] == component[vertex] })
	}
	for vertex := range g {
		var path []int
		for position := map[int]int{}; onward(vertex) >= 0; vertex = g[vertex][onward(vertex)] {
			if start, seen := position[vertex]; seen {
				return append(path[start:], vertex)
			}
			position[vertex] = len(path)
			path = append(path, vertex)
		}
	}
	return nil
}

// inLayers orders an acyclic graph by the longest path from each vertex, then by vertex.
func (g graph) inLayers() []int {
	layer := make([]int, len(g))
	order := g.sorted(layer)
	for _, vertex := range order {
		for _, earlier := range g[vertex] {
			layer[vertex] = max(layer[vertex], layer[earlier]+1)
		}
	}
	slices.SortFunc(order, byPriority(layer))
	return order
}

// sorted orders an acyclic graph. Of the vertices that are free to go next, it
// takes the one with the lowest priority, then the lowest vertex.
func (g graph) sorted(priority []int) []int {
	followers, waitsFor := make(graph, len(g)), make([]int, len(g))
	free := &queue{compare: byPriority(priority)}
	for vertex, edges := range g {
		for _, earlier := range edges {
			followers[earlier] = append(followers[earlier], vertex)
		}
		if waitsFor[vertex] = len(edges); len(edges) == 0 {
			heap.Push(free, vertex)
		}
	}
	order := make([]int, 0, len(g))
	for free.Len() > 0 {
		vertex, _ := heap.Pop(free).(int)
		order = append(order, vertex)
		for _, follower := range followers[vertex] {
			if waitsFor[follower]--; waitsFor[follower] == 0 {
				heap.Push(free, follower)
			}
		}
	}
	return order
}

// refine rearranges an order so that each vertex follows its edges in g. The
// vertices of a cycle go together, in the order that they had. Vertices that are
// not in the order only pass edges on.
func (g graph) refine(order []int) []int {
	component, count := g.components()
	condensed, members, priority := make(graph, count), make(graph, count), make([]int, count)
	for vertex, edges := range g {
		for _, earlier := range edges {
			if from, to := component[vertex], component[earlier]; from != to {
				condensed[from] = append(condensed[from], to)
			}
		}
	}
	for position, vertex := range order {
		c := component[vertex]
		if members[c] = append(members[c], vertex); len(members[c]) == 1 {
			priority[c] = position + 1
		}
	}
	refined := make([]int, 0, len(order))
	for _, c := range condensed.sorted(priority) {
		refined = append(refined, members[c]...)
	}
	return refined
}

func byPriority(priority []int) func(a, b int) int {
	return func(a, b int) int {
		if priority[a] != priority[b] {
			return priority[a] - priority[b]
		}
		return a - b
	}
}

// queue is a heap of vertices.
type queue struct {
	vertices []int
	compare  func(a, b int) int
}

func (q *queue) Len() int           { return len(q.vertices) }
func (q *queue) Less(i, j int) bool { return q.compare(q.vertices[i], q.vertices[j]) < 0 }
func (q *queue) Swap(i, j int)      { q.vertices[i], q.vertices[j] = q.vertices[j], q.vertices[i] }

func (q *queue) Push(x any) {
	vertex, _ := x.(int)
	q.vertices = append(q.vertices, vertex)
}

func (q *queue) Pop() any {
	last := q.vertices[len(q.vertices)-1]
	q.vertices = q.vertices[:len(q.vertices)-1]
	return last
}
