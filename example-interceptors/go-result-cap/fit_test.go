package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func randomJSON(random *rand.Rand, depth int) string {
	characters := []string{"a", "é", "語", "😀", `\"`, `\\`, `\n`, `\u00e9`, `\ud83d\ude00`, ",", "]", "}"}
	var parts []string
	switch kind := random.IntN(4); {
	case kind == 0:
		return "-1.50e3"
	case kind == 1 || depth == 0:
		for range random.IntN(200) {
			parts = append(parts, characters[random.IntN(len(characters))])
		}
		return `"` + strings.Join(parts, "") + `"`
	case kind == 2:
		for range random.IntN(12) {
			parts = append(parts, randomJSON(random, depth-1))
		}
		return "[ " + strings.Join(parts, " ,\n") + " ]"
	default:
		for key := range random.IntN(6) {
			parts = append(parts, fmt.Sprintf(`"k%d" : %s`, key, randomJSON(random, depth-1)))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
}

func TestCutsAreValidWithinTheCapAndSplitNoCharacter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const rounds = 1000
	fitted := 0
	for range rounds {
		original, maxBytes := randomJSON(random, 3), leastMaxBytes+random.IntN(2000)
		short, ok := fit(original, maxBytes)
		if !ok {
			continue
		}
		fitted++
		var value any
		err := json.Unmarshal([]byte(short), &value)
		// Decoding turns each broken character into U+FFFD.
		if err != nil || len(short) > maxBytes || short[0] != original[0] || strings.ContainsRune(fmt.Sprint(value), utf8.RuneError) {
			t.Fatalf("%s\nat %d became\n%s\n%v", original, maxBytes, short, err)
		}
	}
	if fitted < rounds*9/10 {
		t.Fatalf("only %d of %d could be cut to fit", fitted, rounds)
	}
}
