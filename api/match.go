package api

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/broker"
	"github.com/gluedex/gluedex/internal/job"
	"github.com/gluedex/gluedex/internal/job/jobfile"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/internal/strictjson"
)

// matchParams are the keys of a match that may also stand in the query string, where they win.
var matchParams = []string{"requirements", "rank", "vo", "fqans", "limit", "fields", "distinct", "explain", "policy", "weights", "language"}

func (s *server) match(c *call) error {
	text, _, err := c.readAll(maxRequestBytes)
	if err != nil {
		return err
	}
	var m wire.Match
	var j *job.Job
	if language := c.text("language"); language != "" || !jobfile.IsJSON(text) {
		j, err = jobfile.Read(text, language)
	} else if err = strictjson.Unmarshal(text, &m); err == nil && m.Job != nil {
		j, err = jobOf(m.Job)
	}
	if err != nil {
		return refusal.Malformed.Wrap(err)
	}
	c.overlay(&m)
	request := broker.Request{
		Requirements: m.Requirements, Rank: m.Rank, VO: m.VO, FQANs: m.FQANs,
		Distinct: m.Distinct, Limit: defaultLimit, Explain: m.Explain, Policy: m.Policy, Job: j,
	}
	if c.params.Has("weights") {
		request.Job = cmp.Or(j, &job.Job{})
		request.Job.Weights = c.weights()
	}
	if request.Job != nil || request.Policy != "" {
		request.Seed = rand.Uint64()
	}
	if m.Limit != nil {
		request.Limit = *m.Limit
	}
	if request.Limit = c.count("limit", request.Limit); request.Limit < 0 {
		c.refuse("limit must be a whole number from 0 up, not %d", request.Limit)
	}
	return s.answer(c, broker.Match, m.Fields, request)
}

// overlay lays the query string over a match's body.
func (c *call) overlay(m *wire.Match) {
	for name := range c.params {
		switch name {
		case "requirements":
			m.Requirements = c.text(name)
		case "rank":
			m.Rank = c.text(name)
		case "vo":
			m.VO = c.text(name)
		case "fqans":
			m.FQANs = c.list(name)
		case "fields":
			m.Fields = c.list(name)
		case "distinct":
			m.Distinct = c.text(name)
		case "explain":
			m.Explain = c.flag(name)
		case "policy":
			m.Policy = c.text(name)
		}
	}
}

// weights reads a parameter such as hpl:2,blast:1. A bare name weighs 1.
func (c *call) weights() map[string]float64 {
	weights := map[string]float64{}
	for _, item := range c.list("weights") {
		name, text, found := strings.Cut(strings.Replace(item, "=", ":", 1), ":")
		weight, ok := job.Number(text)
		if !found {
			weight = 1
		} else if !ok {
			c.refuse("weights must be names with numbers from 0 up, as in hpl:2,blast:1, not %.100q", item)
		}
		weights[name] = weight
	}
	return weights
}

func jobOf(w *wire.Job) (*job.Job, error) {
	for _, amount := range []struct {
		key string
		n   int64
	}{
		{"slots", w.Slots}, {"slots_per_node", w.SlotsPerNode}, {"memory_mb", w.MemoryMB}, {"gpus", w.GPUs},
		{"walltime_s", w.WalltimeS}, {"cputime_s", w.CPUTimeS},
	} {
		if amount.n < 0 || amount.n > job.MaxAmount {
			return nil, fmt.Errorf("job.%s must be a whole number from 0 to 2^52, not %d", amount.key, amount.n)
		}
	}
	j := &job.Job{Weights: w.Weights, Needs: job.Needs{
		Slots: max(w.Slots, w.SlotsPerNode), SlotsPerNode: w.SlotsPerNode, MemoryMB: w.MemoryMB, GPUs: w.GPUs,
		WalltimeS: w.WalltimeS, CPUTimeS: w.CPUTimeS, Platform: w.Platform, Inbound: w.Inbound, Outbound: w.Outbound,
	}}
	for _, tag := range w.Software {
		j.Software = append(j.Software, job.Software{Tag: tag, Relation: "="})
	}
	return j, nil
}
