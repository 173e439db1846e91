package provider

const hooksToken = "kubernetes:helm.sh/v4:ChartHooks"

func newHooksHandler(s *session) resourceHandler { return objectHandler{s} }
