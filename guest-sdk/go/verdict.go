package hookcell

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Verdict is an interceptor's answer. The zero Verdict fails the call.
//
// Reasons are stable codes, and messages tell the agent what to do instead. Both reach the audit
// log, as do labels and evidence, so keep payload out of them. An empty one is left out.
//
// A value that encoding/json cannot encode panics, which fails the call.
type Verdict struct {
	decision                  decision
	path, json                string
	reason, message, evidence string
	warnings                  []warning
	labels                    []string
}

type decision uint8

// After the first, in the order of the WIT variant.
const (
	undecided decision = iota
	allow
	deny
	escalate
	transform
)

type warning struct{ reason, message string }

// Evidence points to what a verdict rests on.
type Evidence struct {
	Artefact             string            `json:"artefact,omitempty"`
	VerificationPointers map[string]string `json:"verification_pointers,omitempty"`
}

// Allow lets the action proceed.
func Allow() Verdict { return Verdict{decision: allow} }

// Deny blocks the action.
func Deny(reason string) Verdict { return Verdict{decision: deny, reason: reason} }

// Escalate blocks the action unless a person approves it. They are shown details, which may be nil.
func Escalate(reason string, details map[string]any) Verdict {
	if details == nil {
		details = map[string]any{}
	}
	return Verdict{decision: escalate, reason: reason, json: encode(details)}
}

// Transform replaces the value at path: "$target", then .name, ["name"] or [0] steps. It needs
// [NeedTransform].
func Transform(path string, value any) Verdict { return TransformRaw(path, encode(value)) }

// TransformRaw is [Transform] for a value that is JSON text already.
func TransformRaw(path, json string) Verdict {
	return Verdict{decision: transform, path: path, json: json}
}

// WithReason sets the reason. "host_error:" is reserved.
func (v Verdict) WithReason(reason string) Verdict {
	v.reason = reason
	return v
}

// WithMessage sets the message.
func (v Verdict) WithMessage(message string) Verdict {
	v.message = message
	return v
}

// WithWarning adds a warning.
func (v Verdict) WithWarning(reason, message string) Verdict {
	// Clipped, so that two verdicts built from one share nothing.
	v.warnings = append(slices.Clip(v.warnings), warning{reason, message})
	return v
}

// WithLabel adds a label. If the action proceeds, it comes back in [Context.Labels].
func (v Verdict) WithLabel(label string) Verdict {
	v.labels = append(slices.Clip(v.labels), label)
	return v
}

// WithEvidence sets the evidence.
func (v Verdict) WithEvidence(evidence Evidence) Verdict {
	v.evidence = encode(evidence)
	return v
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}
