//go:build !wasip1

package hookcell

import "log"

// With these, editors and `go test` can compile a plugin for your own machine.

const noHost = "there is no host outside Wasm: run `hookcell test`"

func hostLog(message string)                                  { log.Print(message) }
func hostGet(string) (string, bool)                           { panic(noHost) }
func hostGetText(string) (string, bool)                       { panic(noHost) }
func hostChildren(string) []string                            { panic(noHost) }
func hostStrings(string) []Entry                              { panic(noHost) }
func hostReplaceStrings([]Entry) (string, string)             { panic(noHost) }
func hostStateGet(State, string) (string, bool)               { panic(noHost) }
func hostIncrement(State, string, int64) int64                { panic(noHost) }
func hostCompareAndSwap(State, string, *string, *string) bool { panic(noHost) }
func hostReadFile(string) ([]byte, error)                     { panic(noHost) }
