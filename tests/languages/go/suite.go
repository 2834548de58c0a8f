// The guest of the suite that every language passes. The tool's name picks what it does.
package main

import (
	"errors"
	"fmt"
	"strings"

	"hookcell"
)

type suite struct {
	Tag *string `json:"tag"`
}

func (s *suite) Configure(settings hookcell.Settings) (hookcell.Description, error) {
	err := settings.Decode(s)
	if err == nil && s.Tag == nil {
		err = errors.New("`tag` must be a string")
	}
	return hookcell.Description{
		Points: []hookcell.Point{hookcell.PreToolCall},
		Needs:  hookcell.NeedState | hookcell.NeedFiles | hookcell.NeedTransform,
	}, err
}

func (s *suite) Intercept(c *hookcell.Context) (hookcell.Verdict, error) {
	switch c.Tool {
	case "allow":
		return hookcell.Allow(), nil
	case "deny":
		return hookcell.Deny("denied").WithMessage("not today"), nil
	case "escalate":
		return hookcell.Escalate("ask", map[string]any{"who": "ops"}), nil
	case "transform":
		return hookcell.Transform("$target.n", 1), nil
	case "annotate":
		verdict := hookcell.Allow().WithWarning("careful", "mind the gap").WithLabel("seen")
		return verdict.WithEvidence(hookcell.Evidence{Artefact: "sha256:00"}), nil
	case "throw":
		hookcell.Logf("about to fail")
		explode()
	case "echo":
		text, _ := c.Text("/target/text")
		return hookcell.Deny("echo").WithMessage(text), nil
	case "header":
		return allow("%s:%d:%s", c.SessionID, c.Sequence, strings.Join(c.Labels(), ","))
	case "tag":
		seen, _ := c.Text("/target/text")
		verdict, _ := c.RewriteStrings(func(_, text string) string { return text + *s.Tag })
		return verdict.WithReason(seen), nil
	case "count":
		return allow("%d", c.SessionState().Increment("n", 1))
	case "swap":
		value := "v"
		swapped := c.GlobalState().CompareAndSwap("k", nil, &value)
		stored, _ := c.GlobalState().Get("k")
		return allow("%t:%s", swapped, stored)
	case "file":
		return file(c)
	case "big":
		return big(c)
	}
	return hookcell.Verdict{}, nil
}

func allow(format string, args ...any) (hookcell.Verdict, error) {
	return hookcell.Allow().WithReason(fmt.Sprintf(format, args...)), nil
}

func explode() { panic("boom") }

func file(c *hookcell.Context) (hookcell.Verdict, error) {
	path, _ := c.Text("/target/path")
	content, err := hookcell.ReadFile(path)
	switch {
	case errors.Is(err, hookcell.ErrNotFound):
		return hookcell.Deny("not_found"), nil
	case errors.Is(err, hookcell.ErrTooLarge):
		return hookcell.Deny("too_large"), nil
	case err != nil:
		return hookcell.Deny("refused"), nil
	}
	return allow("%s", content)
}

func big(c *hookcell.Context) (hookcell.Verdict, error) {
	var times int
	if _, err := c.Get("/target/times", &times); err != nil {
		return hookcell.Verdict{}, err
	}
	for range times {
		if context, _ := c.Raw(""); !strings.HasSuffix(context, "}") {
			return hookcell.Verdict{}, errors.New("the context is cut short")
		}
	}
	return allow("read")
}

func init() { hookcell.Register(&suite{}) }

func main() {}
