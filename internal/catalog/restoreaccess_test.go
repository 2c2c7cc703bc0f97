package catalog

import (
	"testing"

	"github.com/gluedex/gluedex/internal/auth"
)

func TestRestoreKeepsRevocationsAndItsAdmin(t *testing.T) {
	r := newRig(t)
	add := func(names ...string) {
		for _, name := range names {
			r.book(&AddToken{Hash: auth.HashOf(name), Token: auth.Token{Name: name, Right: auth.Right{Role: auth.Admin}}})
		}
	}
	add("old", "leaked")
	saved := r.View().Backup()
	add("own", "later")
	grant := auth.Grant{Holder: auth.Holder{Kind: auth.ByDN, Value: "/CN=admin"}, Right: auth.Right{Role: auth.Admin}}
	r.book(&RevokeToken{Hash: auth.HashOf("leaked")}, &AddGrant{Grant: grant})
	other := reopened(t, r.Catalog)

	r.run(Command{Change: restoreOf(t, saved), By: &Author{Name: "own", Admin: true, Token: auth.HashOf("own")}})
	for name, want := range map[string]string{"old": "valid", "leaked": "revoked", "own": "valid", "later": "gone"} {
		got := "gone"
		if token := r.View().Access().Tokens[auth.HashOf(name)]; token != nil {
			got = token.State(epoch)
		}
		if got != want {
			t.Errorf("the token %s is %s, want %s", name, got, want)
		}
	}
	if r.View().Access().Grants != nil {
		t.Error("a later grant has outlived the restore")
	}

	r.Catalog = other
	r.run(Command{Change: restoreOf(t, saved), By: &Author{Name: "/CN=admin", Admin: true}})
	if len(r.View().Access().Grants[grant.Key()]) != 1 {
		t.Error("the admin who came with a certificate is locked out")
	}
}
