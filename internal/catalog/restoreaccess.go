package catalog

import (
	"maps"
	"slices"

	"github.com/gluedex/gluedex/internal/auth"
)

// restoredAccess changes a backup's table so that a restore neither undoes a
// revocation nor locks out the admin who makes it.
func restoredAccess(saved accessTable, present *accessTable, by *Author) accessTable {
	tokens := map[auth.Hash]*auth.Token{}
	maps.Copy(tokens, saved.Tokens)
	for hash, t := range present.Tokens {
		if !t.Revoked.IsZero() || by != nil && hash == by.Token && tokens[hash] == nil {
			tokens[hash] = t
		}
	}
	if len(tokens) > 0 {
		saved.Tokens = tokens
	}
	// A command does not say by which grant its author is an admin, so each that could be stays.
	if by != nil && by.Token == (auth.Hash{}) {
		for key, grants := range present.Grants {
			for _, g := range grants {
				if g.Role == auth.Admin && !slices.ContainsFunc(saved.Grants[key], func(s *auth.Grant) bool { return s.ID() == g.ID() }) {
					saved.Grants = with(saved.Grants, key, append(saved.Grants[key], g))
				}
			}
		}
	}
	saved.Guarded = saved.Guarded || present.Guarded || by != nil
	return saved
}
