package node

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index/text"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
)

// Unless a search waits for it, the text index is updated when pushes have paused
// for textLull, or after textLag. A burst of them then has the processors to itself.
const (
	textLull = 250 * time.Millisecond
	textLag  = 5 * time.Second
)

// textPatience is how long a search that demands no freshness waits for it all the same.
const textPatience = 2 * time.Second

// followWithText keeps the text index at the latest view, off the write path.
func (n *Node) followWithText(ctx context.Context) {
	_ = n.awaitStart(ctx) // with no leader and no data there is nothing to index, which is no fault
	f, settler := n.text, settler{ldap: n.config.ServesLDAP}
	for {
		view := n.View()
		if err := f.update(ctx, view); err != nil && ctx.Err() == nil {
			n.log.Error("the text index failed, and will be made anew", "error", err)
			if f.discard(); !sleep(ctx, 5*time.Second) {
				return
			}
			continue
		}
		settler.settle(ctx, view)
		select {
		case <-view.Superseded():
			n.awaitLull(ctx)
		case <-f.wanted:
		case <-ctx.Done():
			return
		}
	}
}

func (n *Node) awaitLull(ctx context.Context) {
	for start, seen := time.Now(), (*catalog.View)(nil); seen != n.View() && time.Since(start) < textLag; {
		seen = n.View()
		select {
		case <-time.After(textLull):
		case <-n.text.wanted:
			return
		case <-ctx.Done():
			return
		}
	}
}

// textFollower owns the text index. Only followWithText changes it.
type textFollower struct {
	dir string
	log *slog.Logger

	state      atomic.Pointer[textState]
	wanted     chan struct{}
	distrusted atomic.Pointer[text.Index]

	index   *text.Index
	indexed map[string]indexedSource
}

// textState is how far the index has come. Before its first full update, index is nil.
type textState struct {
	index      *text.Index
	revision   uint64
	superseded chan struct{}
}

type indexedSource struct {
	source   *catalog.Source
	withheld string // other sources can change this
}

func newTextFollower(dir string, log *slog.Logger) *textFollower {
	f := &textFollower{dir: dir, log: log, wanted: make(chan struct{}, 1)}
	f.state.Store(&textState{superseded: make(chan struct{})})
	return f
}

func (f *textFollower) update(ctx context.Context, view *catalog.View) (err error) {
	if f.index != nil && f.distrusted.Load() == f.index {
		f.discard()
	}
	if f.index != nil {
		if err := f.index.Verify(); err != nil {
			f.log.Warn("the text index is damaged, and will be made anew", "error", err)
			f.discard()
		}
	}
	if f.index == nil {
		if f.index, err = text.Create(f.dir); err != nil {
			return err
		}
	}
	indexed := make(map[string]indexedSource, len(view.Sources()))
	for _, s := range view.Sources() {
		now := indexedSource{s, strings.Join(view.Withheld(s), "\n")}
		if indexed[s.Name] = now; now != f.indexed[s.Name] {
			if err := f.index.Put(s.Name, view.Served(s)); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	for name := range f.indexed {
		if view.Source(name) == nil {
			if err := f.index.Put(name, func(func(*glue.Target) bool) {}); err != nil {
				return err
			}
		}
	}
	if err := f.index.Flush(); err != nil {
		return err
	}
	f.indexed = indexed
	f.publish(f.index, view.Revision)
	return nil
}

func (f *textFollower) publish(index *text.Index, revision uint64) {
	close(f.state.Swap(&textState{index, revision, make(chan struct{})}).superseded)
}

// await returns the index once it has reached the revision that is needed. It
// gives it a moment to reach the one that is hoped for, which is all that a small change takes.
func (f *textFollower) await(ctx context.Context, needed, hoped uint64) (*textState, error) {
	patience := time.After(textPatience)
	for {
		state := f.state.Load()
		if state.index != nil && state.revision >= max(needed, hoped) && state.index.Verify() == nil {
			return state, nil
		}
		f.nudge()
		select {
		case <-state.superseded:
		case <-patience:
			hoped = 0
		case <-ctx.Done():
			return nil, refusal.Unavailable.Errorf("the text index is still being built")
		}
	}
}

func (f *textFollower) nudge() {
	select {
	case f.wanted <- struct{}{}:
	default:
	}
}

// distrust has an index that failed a search made anew.
func (f *textFollower) distrust(index *text.Index) {
	f.distrusted.Store(index)
	f.nudge()
}

func (f *textFollower) discard() {
	f.publish(nil, 0)
	if err := f.close(); err != nil {
		f.log.Warn("closing the text index", "error", err)
	}
	f.index, f.indexed = nil, nil
}

func (f *textFollower) close() error {
	if f.index == nil {
		return nil
	}
	return f.index.Close()
}
