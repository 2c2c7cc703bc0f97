package node

import (
	"context"
	"fmt"
	"strings"

	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/catalog"
)

// AddToken stores a token's hash, and returns the revision that shows it. Writes with the same id count once.
func (n *Node) AddToken(ctx context.Context, id string, hash auth.Hash, t auth.Token) (revision uint64, err error) {
	ErrandOf(ctx).concerns(fmt.Sprintf("%s: %s as %s", t.ID, t.Name, describeRight(t.Right)))
	outcome, err := n.write(ctx, id, &catalog.AddToken{Hash: hash, Token: t})
	return outcome.Revision, err
}

// RevokeToken returns once no node takes a token. configured is nil unless it is this node's first admin's.
func (n *Node) RevokeToken(ctx context.Context, id string, hash auth.Hash, configured *auth.Token) (revision uint64, err error) {
	return n.withdraw(ctx, id, &catalog.RevokeToken{Hash: hash, Configured: configured})
}

// AddGrant stores a grant, and returns the revision that shows it.
func (n *Node) AddGrant(ctx context.Context, id string, g auth.Grant) (revision uint64, err error) {
	ErrandOf(ctx).concerns(fmt.Sprintf("%s: the %s %s as %s", g.ID(), g.Kind, g.Value, describeRight(g.Right)))
	outcome, err := n.write(ctx, id, &catalog.AddGrant{Grant: g})
	return outcome.Revision, err
}

// RemoveGrant returns once no node goes by a grant.
func (n *Node) RemoveGrant(ctx context.Context, id, grant string) (revision uint64, err error) {
	return n.withdraw(ctx, id, &catalog.RemoveGrant{ID: grant})
}

// withdraw takes a right away, and outwaits the lease of any node that has not heard of it.
func (n *Node) withdraw(ctx context.Context, id string, change catalog.Change) (revision uint64, err error) {
	outcome, err := n.write(ctx, id, change)
	if err == nil {
		sleep(ctx, auth.Lease)
	}
	return outcome.Revision, err
}

// Bind sets the binding of a source or a list, or removes it if b is nil.
func (n *Node) Bind(ctx context.Context, id, name string, b *auth.Binding) (revision uint64, err error) {
	if err := checkName(name); err != nil {
		return 0, err
	}
	if b != nil {
		ErrandOf(ctx).concerns(fmt.Sprintf("sites %v, hosts %v, aggregate %t", b.Sites, b.Hosts, b.Aggregate))
	}
	outcome, err := n.write(ctx, id, &catalog.Bind{Source: name, Binding: b})
	return outcome.Revision, err
}

func describeRight(r auth.Right) string {
	return strings.Join(append([]string{string(r.Role)}, r.Sites...), " ")
}
