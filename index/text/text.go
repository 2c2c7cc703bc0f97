// Package text finds targets by the words that describe them, with bleve.
//
// It holds only what stays the same from one refresh to the next, so a push that
// moves job counts costs it a hash for each target and no indexing.
package text

import (
	"fmt"
	"hash/maphash"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/query"
)

// batchSize bounds the memory that analysing documents takes.
const batchSize = 500

// Index is a text index on disk. Search is safe for any goroutine; Put and Flush are for one.
type Index struct {
	bleve bleve.Index
	batch *bleve.Batch
	// indexed holds a hash of each target's text, by group and key.
	indexed map[string]map[uint64]uint64
	seed    maphash.Seed
}

// Create makes an empty index in dir, in place of whatever is there. The index
// is derived data: made anew at each start, it cannot be damaged or out of date.
func Create(dir string) (*Index, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	b, err := bleve.NewUsing(dir, newMapping(), scorch.Name, scorch.Name, map[string]any{"unsafe_batch": true})
	if err != nil {
		return nil, fmt.Errorf("creating the text index: %w", err)
	}
	return &Index{bleve: b, batch: b.NewBatch(), indexed: map[string]map[uint64]uint64{}, seed: maphash.MakeSeed()}, nil
}

// Close closes the index.
func (ix *Index) Close() error { return ix.bleve.Close() }

// Put replaces a group of targets, such as those of a source. Searches see it after [Index.Flush] at the latest.
func (ix *Index) Put(group string, targets iter.Seq[*glue.Target]) error {
	old, now := ix.indexed[group], map[uint64]uint64{}
	for t := range targets {
		doc := describe(t)
		hash := ix.hash(doc)
		if now[t.Key()] = hash; old[t.Key()] == hash {
			continue
		}
		if err := ix.batch.Index(Ref{group, t.Key()}.id(), doc.fields()); err != nil {
			return err
		}
		if ix.batch.Size() >= batchSize {
			if err := ix.Flush(); err != nil {
				return err
			}
		}
	}
	for key := range old {
		if _, kept := now[key]; !kept {
			ix.batch.Delete(Ref{group, key}.id())
		}
	}
	if ix.indexed[group] = now; len(now) == 0 {
		delete(ix.indexed, group)
	}
	return nil
}

// Flush makes all that was put searchable.
func (ix *Index) Flush() error {
	if ix.batch.Size() == 0 {
		return nil
	}
	batch := ix.batch
	ix.batch = ix.bleve.NewBatch()
	return ix.bleve.Batch(batch)
}

// Ref names a target in a group.
type Ref struct {
	Group string
	Key   uint64
}

// id puts the key first, so that documents sort as their targets do.
func (r Ref) id() string { return fmt.Sprintf("%016x/%s", r.Key, r.Group) }

func parseRef(id string) Ref {
	hex, group, _ := strings.Cut(id, "/")
	key, _ := strconv.ParseUint(hex, 16, 64)
	return Ref{group, key}
}

// document is a target's text, for each of searched.
type document [][]string

func describe(t *glue.Target) document {
	doc := make(document, len(searched))
	for i, s := range searched {
		for _, f := range s.from {
			doc[i] = appendTexts(doc[i], f.Value(t, time.Time{}))
		}
	}
	return doc
}

func appendTexts(texts []string, v query.Value) []string {
	if v.Kind() == query.String {
		return append(texts, v.Text())
	}
	for i := range v.Len() {
		texts = appendTexts(texts, v.Index(i))
	}
	return texts
}

func (ix *Index) hash(doc document) uint64 {
	var h maphash.Hash
	h.SetSeed(ix.seed)
	for _, texts := range doc {
		for _, text := range texts {
			h.WriteString(text)
			h.WriteByte(0)
		}
		h.WriteByte(1)
	}
	return h.Sum64()
}

func (doc document) fields() map[string]any {
	fields := make(map[string]any, len(doc))
	for i, texts := range doc {
		if texts != nil {
			fields[searched[i].name] = texts
		}
	}
	return fields
}
