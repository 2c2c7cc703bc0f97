package glue

import (
	"slices"
	"time"

	"github.com/gluedex/gluedex/query"
)

// interval is a span of time, which with no end is open.
type interval struct {
	start, end time.Time
}

// HasDowntime reports whether an outage was announced, for any time.
func (t *Target) HasDowntime() bool { return len(t.share.downtimes) > 0 }

// InDowntime reports whether an announced outage covers now.
func (t *Target) InDowntime(now time.Time) bool {
	return slices.ContainsFunc(t.share.downtimes, func(d interval) bool {
		return !now.Before(d.start) && (d.end.IsZero() || now.Before(d.end))
	})
}

// AddDowntime announces an outage of this target, and not of its copies.
func (t *Target) AddDowntime(start, end time.Time) {
	s := *t.share
	s.downtimes = append(slices.Clip(s.downtimes), interval{start, end})
	t.share = &s
}

func (t *Target) nextDowntime(now time.Time) query.Value {
	var next time.Time
	for _, d := range t.share.downtimes {
		if d.start.After(now) && (next.IsZero() || d.start.Before(next)) {
			next = d.start
		}
	}
	if next.IsZero() {
		return query.Value{}
	}
	return seconds(next.Sub(now))
}

// commonDowntime returns the time in which all the endpoints are down.
func (d *deriver) commonDowntime(endpoints []*node) []interval {
	var common interval
	for _, e := range endpoints {
		start, end := d.moment("GLUE2EndpointDowntimeStart", e), d.moment("GLUE2EndpointDowntimeEnd", e)
		if start.IsZero() || end.IsZero() && e.has("GLUE2EndpointDowntimeEnd") { // an end that cannot be read is not "never"
			return nil
		}
		if start.After(common.start) {
			common.start = start
		}
		if !end.IsZero() && (common.end.IsZero() || end.Before(common.end)) {
			common.end = end
		}
	}
	if common.start.IsZero() || !common.end.IsZero() && !common.start.Before(common.end) {
		return nil
	}
	return []interval{common}
}

// timeLayouts are GLUE 2's own, two looser forms of it, and LDAP's.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "20060102150405Z0700"}

func (d *deriver) moment(attribute string, n *node) time.Time {
	text := d.text(attribute, n)
	if text == "" {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	_, place := n.first(attribute)
	d.reportFault(n, place, &fault{"bad-value", "is not a time such as 2030-01-31T12:00:00Z"}, attribute, text)
	return time.Time{}
}
