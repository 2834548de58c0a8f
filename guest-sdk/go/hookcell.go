// Package hookcell lets you write a Hookcell interceptor in Go: implement [Interceptor], and
// [Register] it from an init function.
package hookcell

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// An Interceptor judges the steps of an agent.
type Interceptor interface {
	// Configure runs once in each store. An error stops the load.
	Configure(Settings) (Description, error)
	// Intercept answers for one context. An error or a panic fails the call.
	Intercept(*Context) (Verdict, error)
}

// Register makes interceptor the plugin's entry point. Call it from init: main never runs.
func Register(interceptor Interceptor) { registered = interceptor }

// Settings is the interceptor's settings, as JSON text.
type Settings string

// Decode stores the settings in the struct that into points to. A field with no setting keeps its
// value, and a setting with no field is an error.
func (s Settings) Decode(into any) error {
	decoder := newDecoder(string(s))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	var mistyped *json.UnmarshalTypeError
	if errors.As(err, &mistyped) {
		return fmt.Errorf("`%s`: expected %s, found %s", mistyped.Field, mistyped.Type, mistyped.Value)
	}
	return err
}

// A Point is a place in the agent's loop.
type Point uint8

// The points, in the order of the WIT enum.
const (
	AgentStartup Point = iota
	Input
	PreModelCall
	PostModelCall
	PreToolCall
	PostToolCall
	Output
	AgentShutdown
)

// Needs is what the operator must grant, joined by |. A need that is not granted stops the load,
// and a use that is not declared fails the call.
type Needs uint8

// The needs, in the order of the WIT flags.
const (
	NeedState Needs = 1 << iota
	NeedFiles
	NeedTransform
)

// A Description is what an interceptor tells the host about itself.
type Description struct {
	Name    string  // If empty, the one in plugin.toml.
	Version string  // If empty, 0.1.0.
	Points  []Point // If nil, all. At any other point the interceptor counts as having allowed.
	Needs   Needs
}

// The errors of [ReadFile].
var (
	ErrNotFound = errors.New("no such file")
	ErrRefused  = errors.New("outside the granted directory, no regular file, or unreadable")
	ErrTooLarge = errors.New("the file is too large")
)

// ReadFile reads from the directory that the operator granted. It needs [NeedFiles].
func ReadFile(path string) ([]byte, error) {
	content, err := hostReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// Logf writes to the debug log, which never enters a record. So do os.Stdout and os.Stderr.
func Logf(format string, args ...any) { hostLog(valid(fmt.Sprintf(format, args...))) }

var (
	registered Interceptor
	// `hookcell build` sets it from plugin.toml.
	name = "interceptor"
)

func configure(settings Settings) (description Description, err error) {
	defer catch(&err)
	if registered == nil {
		return description, errors.New("no interceptor: call hookcell.Register from an init function")
	}
	description, err = registered.Configure(settings)
	if description.Name == "" {
		description.Name = name
	}
	if description.Version == "" {
		description.Version = "0.1.0"
	}
	if description.Points == nil {
		for point := range AgentShutdown + 1 {
			description.Points = append(description.Points, point)
		}
	}
	return description, err
}

func intercept(context *Context) (verdict Verdict, err error) {
	defer catch(&err)
	verdict, err = registered.Intercept(context)
	if err == nil && verdict.decision == undecided {
		err = errors.New("the zero Verdict decides nothing: return hookcell.Allow() or another")
	}
	return verdict, err
}

func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

// In an `any`, numbers keep their digits.
func newDecoder(text string) *json.Decoder {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder
}

// The host traps on a string that is not UTF-8, which would lose a diagnostic.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
