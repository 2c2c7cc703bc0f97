package node

import (
	"slices"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/directory"
)

// leaveOutReplaced takes out of a top BDII's reply the sites that have a source
// of their own, so that nothing which a site has withdrawn lives on in the copy.
// The copy stands in for a stale source, unless it is from the BDII's cache.
func leaveOutReplaced(in *Import, view *catalog.View) {
	entries := in.Document.Entries
	if !directory.FromTop(entries) {
		return
	}
	replaced, staleCopies := map[string]bool{}, map[string][]glue.Entry{}
	for _, s := range view.Sources() {
		if s.Name == in.Source || len(s.Sites) != 1 || directory.FromTop(s.Entries) {
			continue
		}
		if site := strings.ToLower(s.Sites[0]); s.Stale {
			staleCopies[site] = nil
		} else {
			replaced[site] = true
		}
	}
	for _, e := range entries {
		site := siteKey(e.DN())
		if others, stale := staleCopies[site]; stale {
			staleCopies[site] = append(others, e)
		}
	}
	for site, copied := range staleCopies {
		replaced[site] = replaced[site] || directory.Cached(copied...)
	}
	in.leaveOut(func(e glue.Entry) bool { return replaced[siteKey(e.DN())] })
	in.Problems = slices.DeleteFunc(in.Problems, func(p glue.Problem) bool { return replaced[siteKey(p.DN)] })
}

func siteKey(dn glue.DN) string {
	site, _ := directory.SiteOf(dn)
	return strings.ToLower(site)
}
