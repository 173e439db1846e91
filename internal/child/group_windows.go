package child

import "os/exec"

// Windows has no zombies, and the engine's job object ends a plugin's descendants.

func isolate(*exec.Cmd) {}

func reapGroup(int) {}
