// Posts the target to its url, and makes the reply the target.
package main

import (
	"errors"
	"fmt"

	"hookcell"
)

type post struct{}

func (post) Configure(hookcell.Settings) (hookcell.Description, error) {
	return hookcell.Description{Needs: hookcell.NeedTransform}, nil
}

func (post) Intercept(context *hookcell.Context) (hookcell.Verdict, error) {
	var target map[string]string
	if _, err := context.Get("/target", &target); err != nil {
		return hookcell.Verdict{}, err
	}
	var reply any
	var status *hookcell.StatusError
	if err := hookcell.PostJSON(target["url"], target, &reply); errors.As(err, &status) {
		return hookcell.Deny("http").WithMessage(fmt.Sprint("status ", status.Status)), nil
	} else if err != nil {
		return hookcell.Deny("http").WithMessage(err.Error()), nil
	}
	return hookcell.Transform("$target", reply), nil
}

func init() { hookcell.Register(post{}) }

func main() {}
