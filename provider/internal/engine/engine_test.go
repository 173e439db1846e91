package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/stretchr/testify/assert"
)

func named(name string) urn.URN {
	return urn.New("stack", "project", "", "kubernetes:core/v1:Secret", name)
}

func TestPlain(t *testing.T) {
	assert.Equal(t, "[2Ja\n\tb <{ %fg 1%}>", Plain("\x1b[2Ja\r\n\tb\x07 <{%fg 1%}>"))
}

func TestACheckWithoutAWriteShowsFullSlots(t *testing.T) {
	var s Slots
	s.Checked(named("first"))
	_, release := s.Hold(named("first"))
	_, blocked := s.Blocked()
	assert.False(t, blocked)

	s.Checked(named("second"))
	advice, blocked := s.Blocked()
	assert.True(t, blocked)
	assert.Contains(t, advice, `Secret "second" is queued`)

	release()
	s.Hold(named("second"))
	_, blocked = s.Blocked()
	assert.False(t, blocked)
}

func TestAnUnchangedLastResourceIsNotQueuedWhileASlotIsFree(t *testing.T) {
	var s Slots
	s.Hold(named("waiting"))
	for _, name := range []string{"same", "last"} {
		s.Checked(named(name))
		s.Unchanged(named(name))
	}
	_, blocked := s.Blocked()
	assert.False(t, blocked)
}

func TestWorkArrivesUntilTheLastWriteIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Slots
		written, _ := s.Hold(named("slow"))
		time.Sleep(time.Minute)
		assert.Zero(t, time.Since(s.LastArrival()))
		written()
		time.Sleep(time.Minute)
		assert.Equal(t, time.Minute, time.Since(s.LastArrival()))
	})
}
