package watch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
)

func version(name string, n int) *Object {
	obj := &Object{}
	obj.Name, obj.ResourceVersion = name, strconv.Itoa(n)
	return obj
}

func versions(objects map[string]*Object) map[string]string {
	found := map[string]string{}
	for name, obj := range objects {
		found[name] = obj.ResourceVersion
	}
	return found
}

// A read and a watch race each other. However they interleave, and whatever the
// watch repeats, the view must end up as the server is.
func TestReadsAndEventsAgreeInAnyOrder(t *testing.T) {
	type event struct {
		obj     *Object
		deleted bool
	}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		const changes = 12
		server, readAt := map[string]*Object{}, 1+random.IntN(changes)
		var history []event
		var read listing
		for n := 1; n <= changes; n++ {
			obj := version(fmt.Sprint(random.IntN(3)), n)
			deleted := server[obj.Name] != nil && random.IntN(3) == 0
			if server[obj.Name] = obj; deleted {
				delete(server, obj.Name)
			}
			if history = append(history, event{obj, deleted}); n == readAt {
				read.version = obj.ResourceVersion
				for obj := range maps.Values(server) {
					read.objects = append(read.objects, obj)
				}
			}
		}

		v := &View{stream: &stream{hub: &Hub{}}, changed: func() {}}
		joined := random.IntN(readAt + 1) // a view hears events from before its read is sent
		arrives := joined + random.IntN(changes-joined+1)
		for i := joined; i <= changes; i++ {
			if i == arrives {
				v.reconcile(read)
			}
			if i < changes {
				repeated := history[joined+random.IntN(i-joined+1)]
				v.observe(history[i].obj, history[i].deleted)
				v.observe(repeated.obj, repeated.deleted)
			}
		}
		require.Equal(t, versions(server), versions(v.objects), "seed %d", seed)
	}
}

func TestAFollowedObjectNeverGoesBack(t *testing.T) {
	v := &View{stream: &stream{hub: &Hub{}}, changed: func() {}, followed: version("a", 10)}
	v.observe(version("a", 9), false)
	assert.False(t, v.reconcile(listing{objects: []*Object{version("a", 8)}}))

	predecessor := version("a", 7)
	predecessor.UID = "earlier"
	v.observe(predecessor, true)

	assert.Equal(t, State{Objects: []*Object{version("a", 10)}}, v.State())
}

func TestASweepsSelectorCoversItsObjectsAndStaysShort(t *testing.T) {
	assert.Equal(t, "app in (a,b),stack in (s)", covering([]map[string]string{{"app": "a", "stack": "s", "x": ""}, {"app": "b", "stack": "s"}}))
	assert.Empty(t, covering([]map[string]string{{"app": "a"}, nil}))

	var many []map[string]string
	for i := range 1000 {
		many = append(many, labels.Set{"app": fmt.Sprint("app-", i)})
	}
	assert.Equal(t, "app", covering(many))
}
