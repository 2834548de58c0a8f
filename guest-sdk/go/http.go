package hookcell

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A Header is one more header for [PostJSON] to send.
type Header struct{ Name, Value string }

// A StatusError is a reply whose status is not 2xx.
type StatusError struct {
	Status int
	Body   []byte
}

func (e *StatusError) Error() string { return fmt.Sprintf("the service answered %d", e.Status) }

// PostJSON posts body as JSON, and decodes the answer into reply. Call it from Intercept. The
// operator must list the origin in grant.http. Only a plugin that calls it imports wasi:http.
func PostJSON(url string, body, reply any, headers ...Header) error {
	content, err := json.Marshal(body)
	if err != nil {
		return err
	}
	url, _, _ = strings.Cut(url, "#")
	scheme, authority, found := strings.Cut(url, "://")
	if !found {
		return errors.New("the request's URL has no scheme")
	}
	path := "/"
	if end := strings.IndexAny(authority, "/?"); end >= 0 {
		authority, path = authority[:end], "/"+strings.TrimPrefix(authority[end:], "/")
	}
	all := map[string]string{"content-type": "application/json", "accept": "application/json"}
	for _, header := range headers {
		all[strings.ToLower(header.Name)] = header.Value
	}
	status, answer, err := hostPost(strings.ToLower(scheme), authority, path, all, string(content))
	if err != nil {
		return err
	}
	if status/100 != 2 {
		return &StatusError{status, answer}
	}
	return json.Unmarshal(answer, reply)
}
