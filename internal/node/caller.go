package node

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
)

// Errand is a write that a known caller has asked for, and what came of it.
type Errand struct {
	Caller auth.Caller
	// Revision is that of its last command which was not refused.
	Revision uint64
	// Object is what it made or changed, if the request's path does not say.
	Object string
}

type errandKey struct{}

// WithCaller returns the context of a caller's write. Writes in any other are the node's own, and may do anything.
func WithCaller(ctx context.Context, caller auth.Caller) context.Context {
	return context.WithValue(ctx, errandKey{}, &Errand{Caller: caller})
}

// ErrandOf returns nil unless the context came from [WithCaller].
func ErrandOf(ctx context.Context) *Errand {
	e, _ := ctx.Value(errandKey{}).(*Errand)
	return e
}

// author is nil for no errand.
func (e *Errand) author() *catalog.Author {
	if e == nil {
		return nil
	}
	return catalog.AuthorOf(&e.Caller)
}

// own makes the ID of a write the caller's own, so that nobody can replay, or forestall, another's.
func (e *Errand) own(id string) string {
	if e == nil || id == "" {
		return id
	}
	sum := sha256.Sum256([]byte(e.Caller.Name + "\n" + id))
	return hex.EncodeToString(sum[:16])
}

func (e *Errand) concerns(object string) {
	if e != nil {
		e.Object = object
	}
}

// MayWrite refuses a caller whose source this is not in a view.
func MayWrite(ctx context.Context, view *catalog.View, source string) error {
	e := ErrandOf(ctx)
	switch b, _ := view.Binding(source); {
	case e == nil || e.Caller.Owns(b):
		return nil
	case b == nil:
		return refusal.Forbidden.Errorf("the source %.200q is bound to no site; gluedex whoami lists the sources of %s, and an admin can bind more", source, e.Caller.Name)
	}
	return refusal.Forbidden.Errorf("the source %.200q does not belong to %s", source, strings.Join(e.Caller.Sites, " or "))
}

// mayActFor refuses a caller who does not stand for every one of these sites.
func (e *Errand) mayActFor(view *catalog.View, sites ...string) error {
	for _, site := range sites {
		if e != nil && !view.SpeaksFor(&e.Caller, site) {
			return refusal.Forbidden.Errorf("%s speaks for %s, and not for the site %.200q", e.Caller.Name, strings.Join(e.Caller.Sites, " and "), site)
		}
	}
	return nil
}
