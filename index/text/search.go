package text

import (
	"context"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/search/query"
)

// facetSize is the most values that a facet lists.
const facetSize = 20

// Result is what a search found.
type Result struct {
	// Total counts past the limit.
	Total int
	// Refs are the best matches first.
	Refs []Ref
	// Facets hold, for some fields, the commonest values among all matches.
	Facets map[string][]Count
	// Warnings say where a word was not taken as it was written.
	Warnings []string
}

// Count says how many targets have a value.
type Count struct {
	Value string
	Count int
}

// Search finds the targets that have every term of q, or all for a blank q. A
// term is a word, word* for a prefix, word~ for a near spelling, or "a phrase";
// field: before it says where to look, and - that it must be absent.
func (ix *Index) Search(ctx context.Context, q string, limit int) (Result, error) {
	terms, err := parseTerms(q)
	if err != nil {
		return Result{}, err
	}
	result := Result{Facets: map[string][]Count{}}
	all := bleve.NewBooleanQuery()
	all.AddMust(bleve.NewMatchAllQuery())
	for _, written := range terms {
		t, err := ix.settle(ctx, written)
		if err != nil {
			return Result{}, err
		}
		if t.written != written.written {
			result.Warnings = append(result.Warnings, written.replacedBy(t))
		}
		if t.excluded {
			all.AddMustNot(t.query())
		} else {
			all.AddMust(t.query())
		}
	}

	documents, err := ix.bleve.DocCount()
	if err != nil {
		return Result{}, err
	}
	request := bleve.NewSearchRequestOptions(all, min(limit, int(documents)), 0, false)
	request.SortBy([]string{"-_score", "_id"})
	for _, s := range searched {
		if s.facet {
			request.AddFacet(s.name, bleve.NewFacetRequest(facetPrefix+s.name, facetSize))
		}
	}
	found, err := ix.bleve.SearchInContext(ctx, request)
	if err != nil {
		return Result{}, err
	}
	result.Total = int(found.Total)
	for _, hit := range found.Hits {
		result.Refs = append(result.Refs, parseRef(hit.ID))
	}
	for name, facet := range found.Facets {
		result.Facets[name] = []Count{}
		for _, t := range facet.Terms.Terms() {
			result.Facets[name] = append(result.Facets[name], Count{t.Term, t.Count})
		}
	}
	return result, nil
}

// settle returns the term, or if nothing has it, the first looser form that something has.
func (ix *Index) settle(ctx context.Context, t term) (term, error) {
	looser := t.loosened()
	if looser == nil {
		return t, nil
	}
	for _, form := range append([]term{t}, looser...) {
		if found, err := ix.finds(ctx, form.query()); found || err != nil {
			return form, err
		}
	}
	return t, nil
}

func (ix *Index) finds(ctx context.Context, q query.Query) (bool, error) {
	request := bleve.NewSearchRequestOptions(q, 0, 0, false)
	request.Score = "none"
	found, err := ix.bleve.SearchInContext(ctx, request)
	return err == nil && found.Total > 0, err
}
