package testcluster

import (
	"slices"
	"strings"
	"time"
)

// A container's fate is spelled in its image's tag, as words joined by dashes.
// Other words are ignored, so ImageReady+"-2" is another image with the same fate.
// The delays go with any outcome: "app:held-crashing", "app:slow-500ms-finished".
//
// With no outcome in its tag a container runs and is ready, except that one in
// a Job finishes. An init container finishes unless its tag says that it cannot.
const (
	// ImageReady runs and is ready.
	ImageReady = "example.test/app:ready"
	// ImageSlow stays in ContainerCreating for two seconds, or for a duration in its tag.
	ImageSlow = "example.test/app:slow"
	// ImageHeld stays in ContainerCreating until [Node.Release].
	ImageHeld = "example.test/app:held"
	// ImageUnready runs, but fails its readiness probe.
	ImageUnready = "example.test/app:unready"
	// ImageUnpullable gives ErrImagePull, and a second later ImagePullBackOff.
	ImageUnpullable = "example.test/app:unpullable"
	// ImageInvalid gives InvalidImageName, as any name with capitals or spaces does.
	ImageInvalid = "example.test/APP:invalid"
	// ImageCrashing exits with [CrashExitCode]: CrashLoopBackOff if it is restarted, else a failed pod.
	ImageCrashing = "example.test/app:crashing"
	// ImageFailing is [ImageCrashing] by a name that reads better in a Job.
	ImageFailing = "example.test/app:failing"
	// ImageOutOfMemory is like [ImageCrashing], but OOMKilled.
	ImageOutOfMemory = "example.test/app:oom"
	// ImageFinished exits with 0.
	ImageFinished = "example.test/app:finished"
)

const (
	// CrashExitCode is what [ImageCrashing] exits with.
	CrashExitCode = 3
	// CrashLog is the last line that [ImageCrashing] logs.
	CrashLog = "fatal: cannot reach the database"
	// LogAnnotation on a pod replaces what its containers log.
	LogAnnotation = "example.test/log"

	defaultSlowness = 2 * time.Second
	oomExitCode     = 137
)

type outcome int

const (
	unspecified outcome = iota
	runs
	runsUnready
	unpullable
	invalidName
	crashes
	outOfMemory
	finishes
)

var outcomes = map[string]outcome{
	"ready": runs, "unready": runsUnready, "unpullable": unpullable,
	"crashing": crashes, "failing": crashes, "oom": outOfMemory, "finished": finishes,
}

// fate is what an image's tag says.
type fate struct {
	outcome outcome
	delay   time.Duration
	held    bool
}

func fateOf(image string) fate {
	name, tag := image, ""
	if i := strings.LastIndex(image, ":"); i > strings.LastIndex(image, "/") {
		name, tag = image[:i], image[i+1:]
	}
	if name != strings.ToLower(name) || strings.Contains(image, " ") {
		return fate{outcome: invalidName}
	}
	words := strings.Split(tag, "-")
	f := fate{held: slices.Contains(words, "held")}
	slow := slices.Contains(words, "slow")
	if slow {
		f.delay = defaultSlowness
	}
	for _, word := range words {
		if o, ok := outcomes[word]; ok {
			f.outcome = o
		} else if delay, err := time.ParseDuration(word); err == nil && slow && delay > 0 {
			f.delay = delay
		}
	}
	return f
}
