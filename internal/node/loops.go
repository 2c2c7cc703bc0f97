package node

import (
	"context"
	"time"

	"github.com/gluedex/gluedex/internal/catalog"
)

// whileLeading runs a duty at an interval, whenever this node leads, until ctx ends.
func (n *Node) whileLeading(ctx context.Context, interval time.Duration, duty func(ctx context.Context, leadingSince time.Time) error) {
	for sleep(ctx, interval) {
		if since := n.Status().LeaderSince; !since.IsZero() {
			if err := duty(ctx, since); err != nil && ctx.Err() == nil {
				n.log.Warn("a duty of the leader failed, and will be tried again", "error", err)
			}
		}
	}
}

func (n *Node) lapseSources(ctx context.Context) {
	n.whileLeading(ctx, min(time.Second, n.config.StaleAfter/10+time.Millisecond), n.lapse)
}

// lapse turns silent sources stale, and removes those that have long been so.
// No site could push while there was no leader, so a new one lets a full period pass first.
func (n *Node) lapse(ctx context.Context, leadingSince time.Time) error {
	if time.Since(leadingSince) < n.config.StaleAfter {
		return nil
	}
	due := n.View().Lapses(time.Now(), n.config.StaleAfter, n.config.ExpireAfter)
	if due == nil {
		return nil
	}
	if _, err := n.write(ctx, "", due); err != nil {
		return err
	}
	for _, s := range due.Stale {
		n.log.Warn("a source has stopped pushing, and is stale", "source", s.Source)
	}
	for _, s := range due.Expired {
		n.log.Warn("a stale source has expired", "source", s.Source)
	}
	return nil
}

// announce records which commands this release understands, if the log says otherwise.
func (n *Node) announce(ctx context.Context) {
	if !n.awaitReady(ctx) {
		return
	}
	name := n.Status().Node
	for n.View().Announced(name) != catalog.CommandVersion {
		if _, err := n.write(ctx, "", &catalog.Announce{Node: name, Version: catalog.CommandVersion}); err != nil && !sleep(ctx, time.Second) {
			return
		}
	}
}

// awaitReady reports false if ctx ends first.
func (n *Node) awaitReady(ctx context.Context) bool {
	select {
	case <-n.Ready():
		return true
	case <-ctx.Done():
		return false
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
