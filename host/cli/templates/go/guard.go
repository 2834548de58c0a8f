package main

import (
	"slices"

	"hookcell"
)

type guard struct {
	Blocked []string `json:"blocked"`
}

func (g *guard) Configure(settings hookcell.Settings) (hookcell.Description, error) {
	return hookcell.Description{Points: []hookcell.Point{hookcell.PreToolCall}}, settings.Decode(g)
}

func (g *guard) Intercept(context *hookcell.Context) (hookcell.Verdict, error) {
	if slices.Contains(g.Blocked, context.Tool) {
		return hookcell.Deny("blocked_tool").WithMessage("This tool is blocked. Find another way."), nil
	}
	return hookcell.Allow(), nil
}

func init() { hookcell.Register(&guard{Blocked: []string{"delete_database"}}) }

// Go requires main, but a plugin never runs it.
func main() {}
