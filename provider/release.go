package provider

const releaseToken = "kubernetes:helm.sh/v3:Release"

func newReleaseHandler(s *session) resourceHandler { return objectHandler{s} }
