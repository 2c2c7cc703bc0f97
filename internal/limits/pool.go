package limits

import "sync/atomic"

// Pool bounds the bytes of the bodies that are being handled. A body takes them as
// they arrive, and is refused if there are none. One large body at a time may go on
// past the bound, so the largest that is allowed gets through, and of several one does.
type Pool struct {
	// Bytes is what all bodies can take. Beyond that, Reserve is for those of at most Small bytes.
	Bytes, Reserve, Small int64

	used      atomic.Int64
	overdrawn atomic.Bool
}

// Claim is what one body has of a pool. The zero value has nothing.
type Claim struct {
	bytes     int64
	overdraws bool
}

// Grow reports whether a body may reach this size.
func (p *Pool) Grow(c *Claim, size int64) bool {
	more, most := size-c.bytes, p.Bytes
	if more <= 0 || c.overdraws {
		return true
	}
	if size <= p.Small {
		most += p.Reserve
	}
	if p.used.Add(more) <= most {
		c.bytes = size
		return true
	}
	p.used.Add(-more)
	c.overdraws = size > p.Small && p.overdrawn.CompareAndSwap(false, true)
	return c.overdraws
}

// Release gives back all that a body had. With an empty claim, p may be nil.
func (p *Pool) Release(c Claim) {
	if c.bytes > 0 {
		p.used.Add(-c.bytes)
	}
	if c.overdraws {
		p.overdrawn.Store(false)
	}
}
