//go:build linux

// Meter stands in a plugin's place, runs it, and records what it used. It is a
// program of its own because a child's peak memory starts at its parent's.
//
// METER_PLUGIN names the plugin. Each run adds a line to the file METER_LOG:
// nanoseconds of CPU, and peak resident bytes.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func main() {
	// The engine interrupts the whole process group, so the plugin hears it too.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	plugin := exec.Command(os.Getenv("METER_PLUGIN"), os.Args[1:]...)
	plugin.Stdout, plugin.Stderr = os.Stdout, os.Stderr
	if err := plugin.Run(); plugin.ProcessState == nil {
		log.Fatal(err)
	}
	used := plugin.ProcessState
	file, err := os.OpenFile(os.Getenv("METER_LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = fmt.Fprintln(file, int64(used.UserTime()+used.SystemTime()), used.SysUsage().(*syscall.Rusage).Maxrss<<10)
	}
	if err != nil {
		log.Fatal(err)
	}
}
