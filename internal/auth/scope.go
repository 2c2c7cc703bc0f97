package auth

import (
	"iter"
	"slices"
	"strings"
)

// Scope is what one source may publish, given who else there is.
type Scope struct {
	*Binding
	// implied says that no admin made the binding, so that it yields to all that one did.
	implied bool
	// bound says, of each suffix that an admin has bound, whether it is this source's.
	bound      map[string]bool
	otherSites map[string]bool
	registry   Registry
}

// Registry is what lists of sites say.
type Registry interface {
	// SitesOfHost returns the sites that a host is listed for.
	SitesOfHost(host string) []string
	ListsSite(site string) bool
}

// NewScope returns the scope of a binding, which is implied if no admin made it.
func (t *Table) NewScope(b *Binding, implied bool, registry Registry) *Scope {
	s := &Scope{b, implied, map[string]bool{}, map[string]bool{}, registry}
	for _, other := range t.Bindings {
		sameSite := slices.ContainsFunc(other.Sites, s.ownsSite)
		for _, suffix := range other.Hosts {
			if !sameSite || implied {
				s.bound[suffix] = s.bound[suffix] || sameSite
			}
		}
		for _, site := range other.Sites {
			s.otherSites[strings.ToLower(site)] = true
		}
	}
	if !implied {
		for _, suffix := range b.Hosts {
			s.bound[suffix] = true
		}
	}
	return s
}

func (s *Scope) ownsSite(site string) bool { return HasSite(s.Sites, site) }

// Site says whether a site is the source's, and if not whether it is known to be another.
func (s *Scope) Site(site string) (own, others bool) {
	if s.ownsSite(site) {
		return true, false
	}
	return false, s.otherSites[strings.ToLower(site)] || s.registry.ListsSite(site)
}

// Host says whether a host, in lower case, is the source's, and if not whether it
// is known to be another site's. Of two sites' suffixes, the longer counts.
func (s *Scope) Host(host string) (own, others bool) {
	for suffix := range suffixes(host) {
		if own, found := s.bound[suffix]; found {
			return own, !own
		}
	}
	if sites := s.registry.SitesOfHost(host); sites != nil {
		ours := slices.ContainsFunc(sites, s.ownsSite)
		return ours && s.implied, !ours
	}
	for suffix := range suffixes(host) {
		if s.implied && slices.Contains(s.Hosts, suffix) {
			return true, false
		}
	}
	return false, false
}

// suffixes yields a host, and then each domain above it.
func suffixes(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(host) && !isAddress(host); {
			_, host, more = strings.Cut(host, ".")
		}
	}
}
