package api

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/release"
	"github.com/gluedex/gluedex/query"
)

// An ETag is a hash of what a reply says, since the revision alone would miss a downtime
// that begins, or a reputation that decays. It is weak because it leaves out the counters
// that only tell the time: with them no reply would last a second.

// releaseHash parts the tags of releases, which may show the same state in different ways.
var releaseHash = xxhash.Sum64String(release.Version())

var nextDowntimeField, _ = glue.LookupField("next_downtime_s")

// hasTag reports whether a successful reply to the call may have an ETag.
func (c *call) hasTag() bool {
	return c.route.method == http.MethodGet && c.route.access.isRead()
}

// tagOfBody hashes a reply less its ages. Each stands beside the revision of its push.
func tagOfBody(body []byte) uint64 {
	d, age := newDigest(), []byte(`"age_s":`)
	for found := true; found; {
		var before []byte
		before, body, found = bytes.Cut(body, age)
		_, _ = d.Write(before) // a hash takes everything
		body = bytes.TrimLeft(body, "0123456789")
	}
	return d.Sum64()
}

// tag hashes what a list of targets is made from, so that a long one has a tag before it is written.
func (r *targetsReply) tag() uint64 {
	d := newDigest()
	d.number(releaseHash)
	d.number(r.revision)
	d.number(uint64(r.Total))
	for i := range r.Hits {
		// The time of the push tells apart two clusters that have come to the same revision.
		t := r.Hits[i].Target
		d.number(t.Key() ^ uint64(t.Pushed.UnixMilli()))
		if d.number(math.Float64bits(r.Hits[i].Rank)); t.HasDowntime() {
			d.number(downtimePhase(t, r.now))
		}
	}
	if r.notes != nil {
		d.texts(fmt.Sprint(r.notes.Facets, r.notes.Warnings))
	}
	return d.Sum64()
}

// downtimePhase is a number that changes when a downtime of the target begins or ends, and not in between.
func downtimePhase(t *glue.Target, now time.Time) (phase uint64) {
	if left := nextDowntimeField.Value(t, now.Truncate(time.Second)); left.Kind() != query.Undefined {
		phase = uint64(now.Unix()+left.Int()) << 1
	}
	if t.InDowntime(now) {
		phase |= 1
	}
	return phase
}

// tagOfView is the tag of a reply that follows from the request, the view and its form alone.
func tagOfView(view *catalog.View, form string) uint64 {
	d := newDigest()
	d.number(releaseHash)
	d.number(view.Revision)
	d.texts(form)
	for _, s := range view.Sources() {
		d.number(uint64(s.Pushed.UnixMilli()))
	}
	return d.Sum64()
}

func appendTag(b []byte, tag uint64) []byte {
	var word [8]byte
	binary.BigEndian.PutUint64(word[:], tag)
	return append(hex.AppendEncode(append(b, `W/"`...), word[:]), '"')
}

// unchanged gives the reply a tag, and answers 304 if the caller has that already.
func (c *call) unchanged(tag uint64) bool {
	c.tag = tag
	conditions := c.r.Header["If-None-Match"]
	if conditions == nil {
		return false
	}
	own := string(appendTag(nil, tag))
	for held := range strings.SplitSeq(strings.Join(conditions, ","), ",") {
		if held = strings.TrimSpace(held); held == "*" || held == own || held == own[len("W/"):] {
			header := c.w.Header()
			if header["Etag"] = []string{own}; header["Vary"] == nil {
				header["Vary"] = varyByEncoding
			}
			c.status = http.StatusNotModified
			c.w.WriteHeader(c.status)
			return true
		}
	}
	return false
}
