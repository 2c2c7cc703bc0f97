package batch

import (
	"cmp"
	"slices"
)

// plan is the slots that will be free from now on if every job runs to its
// limit. It goes below zero where a reservation was made over running jobs.
type plan []step

type step struct {
	at   float64
	free int
}

func (p *plan) reset(now float64, free int) { *p = append((*p)[:0], step{now, free}) }

// note records a change. Once all are noted, sum turns them into levels.
func (p *plan) note(at float64, change int) { *p = append(*p, step{at, change}) }

func (p *plan) sum() {
	slices.SortFunc(*p, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	levels, free := (*p)[:0], 0
	for _, s := range *p {
		if n := len(levels); n > 0 && levels[n-1].at == s.at {
			levels = levels[:n-1]
		}
		free += s.free
		levels = append(levels, step{s.at, free})
	}
	*p = levels
}

// obstacle returns the first step that leaves too little for a job that starts at step i, or -1.
func (p *plan) obstacle(i int, j *Job) int {
	steps := *p
	for k := i; k < len(steps) && (k == i || steps[k].at < steps[i].at+j.Limit); k++ {
		if steps[k].free < j.Slots {
			return k
		}
	}
	return -1
}

func (p *plan) fits(i int, j *Job) bool { return p.obstacle(i, j) < 0 }

// firstFit returns the first step at which a job can start. At the last, the cluster is empty.
func (p *plan) firstFit(j *Job) int {
	i := 0
	for k := p.obstacle(i, j); k >= 0; k = p.obstacle(i, j) {
		i = k + 1
	}
	return i
}

// book takes a job's slots from step i on.
func (p *plan) book(i int, j *Job) {
	end := (*p)[i].at + j.Limit
	last, found := slices.BinarySearchFunc(*p, end, func(s step, at float64) int { return cmp.Compare(s.at, at) })
	if !found {
		*p = slices.Insert(*p, last, step{end, (*p)[last-1].free})
	}
	for ; i < last; i++ {
		(*p)[i].free -= j.Slots
	}
}
