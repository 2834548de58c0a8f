// Caps the size of a tool's result, so that one call cannot fill the model's window.
package main

import (
	"fmt"

	"hookcell"
)

const (
	// About 8,000 tokens.
	defaultMaxBytes = 32 << 10
	// Less leaves no room for the notes on what was cut.
	leastMaxBytes = 128
)

type resultCap struct {
	MaxBytes int `json:"max_bytes"`
}

func (r *resultCap) Configure(settings hookcell.Settings) (hookcell.Description, error) {
	err := settings.Decode(r)
	if err == nil && r.MaxBytes < leastMaxBytes {
		err = fmt.Errorf("`max_bytes` must be at least %d", leastMaxBytes)
	}
	return hookcell.Description{
		Points: []hookcell.Point{hookcell.PostToolCall},
		Needs:  hookcell.NeedTransform,
	}, err
}

func (r *resultCap) Intercept(context *hookcell.Context) (hookcell.Verdict, error) {
	result, _ := context.Raw("/target")
	if len(result) <= r.MaxBytes {
		return hookcell.Allow(), nil
	}
	short, ok := fit(result, r.MaxBytes)
	if !ok {
		message := fmt.Sprintf("The result is over %d bytes, and cannot be cut to fit. Ask for less.", r.MaxBytes)
		return hookcell.Deny("result_too_large").WithMessage(message), nil
	}
	message := fmt.Sprintf("The result was cut from %d to %d bytes.", len(result), len(short))
	return hookcell.TransformRaw("$target", short).WithReason("result_capped").WithMessage(message), nil
}

func init() { hookcell.Register(&resultCap{MaxBytes: defaultMaxBytes}) }

func main() {}
