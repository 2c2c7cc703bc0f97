package query

import (
	"strings"
	"testing"
)

func TestAnArenaGivesTheSameTreesAgainAndAgain(t *testing.T) {
	for _, terms := range []int{1, 200, 3, 30, 0, 2} { // some fill it
		text := strings.Repeat(`member("a", vos) && -cores < 1 + 2 && `, terms) + "[a = 1].a == x"
		parsed, _ := Parse(text)
		want, _ := Bind(parsed, nil)
		a := NewArena()
		if _, err := a.Parse(text + " ("); err == nil {
			t.Fatal("a broken expression was parsed")
		}
		parsed, _ = a.Parse(text)
		if got, err := a.Bind(parsed, nil); err != nil || got.String() != want.String() {
			t.Fatalf("the arena gives %v, %v; want %v", got, err, want)
		}
		a.Free()
		for i := range a.nodeSpace {
			if e := &a.nodeSpace[i]; e.Op != 0 || e.Args != nil || e.Name != "" || e.Value.Kind() != Undefined || a.linkSpace[i] != nil {
				t.Fatalf("after %d terms, the arena keeps node %d", terms, i)
			}
		}
	}
}
