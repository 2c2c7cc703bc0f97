package node

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"sync"
	"time"

	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/fetch"
)

// The defaults of a [PullConfig]. The intervals are a BDII's.
const (
	DefaultPullInterval = 2 * time.Minute
	DefaultListInterval = time.Hour
	DefaultPullTimeout  = 3 * time.Minute
)

// listRetry is how soon a list that could not be read is tried again.
const listRetry = 5 * time.Minute

// PullConfig says how the leader pulls sources. Every node should have the same.
type PullConfig struct {
	// Interval is the pause between two polls of a source, and ListInterval that for a list.
	Interval, ListInterval time.Duration
	// Timeout bounds one read of a source or of a list.
	Timeout time.Duration
	// Allow lists the addresses that may be dialled though they are not public.
	Allow []netip.Prefix
	// CA, Cert and Key are as [fetch.TLSConfig] takes them.
	CA, Cert, Key string
	// WarnUnconfined is set where callers need credentials, since an admin then expects each pull to be bound.
	WarnUnconfined bool
}

// puller is the leader's polling. When a read is due follows from the catalog
// alone, so a new leader carries on where the last one stopped.
type puller struct {
	*Node
	PullConfig

	lifetime context.Context // of the node
	// importing bounds the memory and the CPU that polls take. Waiting for a site
	// takes no place in it, so however many are slow, they delay no other.
	importing chan struct{}
	running   map[reading]task
	reads     sync.WaitGroup
	// client is made anew now and then, to see changes to the CA folder.
	client func() (fetch.Client, error)
	made   time.Time
}

// reading is one registration of a source or of a list.
type reading struct {
	name  string
	since uint64
	list  bool
}

// task is a read that was started. Its context ends with it.
type task struct {
	context.Context
	cancel context.CancelFunc
}

func (n *Node) pullSources(ctx context.Context) {
	p := &puller{
		Node: n, PullConfig: n.config.Pull, lifetime: ctx,
		importing: make(chan struct{}, max(4, runtime.GOMAXPROCS(0))), running: map[reading]task{},
	}
	p.Interval = cmp.Or(p.Interval, min(DefaultPullInterval, n.config.StaleAfter/3))
	p.ListInterval, p.Timeout = cmp.Or(p.ListInterval, DefaultListInterval), cmp.Or(p.Timeout, DefaultPullTimeout)
	if n.awaitReady(ctx) {
		n.whileLeading(ctx, min(200*time.Millisecond, p.Interval/4+time.Millisecond), p.startDue)
	}
	p.reads.Wait()
}

// startDue starts the reads that are due, and stops those whose registration has gone.
func (p *puller) startDue(ctx context.Context, leadingSince time.Time) error {
	for r, read := range p.running {
		if read.Err() != nil || !p.stillWanted(r) {
			read.cancel()
			delete(p.running, r)
		}
	}
	if time.Since(p.made) > listRetry {
		p.client, p.made = sync.OnceValues(p.newClient), time.Now()
	}
	view, client := p.View(), p.client // the view is later than the outcome of every read that has ended
	if p.WarnUnconfined && !view.Access().Guarded && len(view.Pulls()) > 0 {
		p.WarnUnconfined = false
		p.log.Warn("pulls from before there was authentication may publish any site, until an admin first makes a token, a grant, a binding or a pull; " +
			"begin with gluedex bindings set NAME --aggregate for any top BDII")
	}
	for _, l := range view.Lists() {
		interval := p.ListInterval
		if l.Failing() {
			interval = min(interval, listRetry)
		}
		if l.URL != "" && isDue(l.Tried(), interval) {
			p.start(ctx, reading{l.Name, l.Since, true}, func(ctx context.Context) error { return p.readList(ctx, client, l) })
		}
	}
	for _, pull := range view.Pulls() {
		if isDue(pull.Tried(), p.Interval) && !p.isPushed(view, pull, leadingSince) {
			p.start(ctx, reading{pull.Name, pull.Since, false}, func(ctx context.Context) error { return p.poll(ctx, client, pull, leadingSince) })
		}
	}
	return nil
}

// isDue takes a time far ahead for the work of a wrong clock, and does not wait for it.
func isDue(last time.Time, interval time.Duration) bool {
	return time.Since(last).Abs() >= interval
}

func (p *puller) stillWanted(r reading) bool {
	if r.list {
		l := p.View().List(r.name)
		return l != nil && l.Since == r.since
	}
	pull := p.View().Pull(r.name)
	return pull != nil && pull.Since == r.since
}

// isPushed reports whether a site has begun to push under the name of its pull,
// which then rests, and takes over again well before the source would turn stale.
// A push from before this leader's time may be a poll that was not recorded.
func (p *puller) isPushed(view *catalog.View, pull *catalog.Pull, leadingSince time.Time) bool {
	s := view.Source(pull.Name)
	return s != nil && s.Revision > max(pull.Revision, pull.Since) && s.Pushed.After(leadingSince) && time.Since(s.Pushed) < p.config.StaleAfter/2
}

// start runs a read, unless it is running. The read fails only if it could not record its outcome.
func (p *puller) start(ctx context.Context, r reading, read func(context.Context) error) {
	if _, running := p.running[r]; running {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	p.running[r] = task{ctx, cancel}
	p.reads.Go(func() {
		defer cancel()
		if err := read(ctx); err != nil && ctx.Err() == nil {
			p.log.Warn("the outcome of a pull could not be stored", "name", r.name, "error", err)
			sleep(ctx, p.Interval)
		}
	})
}

func (p *puller) newClient() (fetch.Client, error) {
	config, err := fetch.TLSConfig(p.CA, p.Cert, p.Key)
	if err != nil {
		err = fmt.Errorf("on the node %s: %w", p.Status().Node, err)
	}
	return fetch.Client{TLS: config, Guard: &fetch.Guard{Allowed: p.Allow}, Timeout: p.Timeout}, err
}

// failure returns the text to store for a read's error. It logs only changes, since some sites are down for weeks.
func (p *puller) failure(r *catalog.Registration, err error) string {
	switch {
	case err == nil && r.Failing():
		p.log.Info("a pull works again", "name", r.Name)
	case err != nil && (!r.Failing() || r.Error != err.Error()):
		p.log.Warn("a pull failed", "name", r.Name, "url", r.URL, "error", err)
	}
	if err == nil {
		return ""
	}
	return err.Error()
}
