//go:build !wasip1

package hookcell

func hostPost(_, _, _ string, _ map[string]string, _ string) (int, []byte, error) { panic(noHost) }
