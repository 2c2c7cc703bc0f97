package limits

import "sync/atomic"

// Pool bounds the bytes of the bodies that are being handled. A body takes them
// as they arrive, and is refused if there are none. That frees what it had, so
// of several large bodies one at least gets through.
type Pool struct {
	// Bytes is what all bodies can take. Beyond that, Reserve is for those of at most Small bytes.
	Bytes, Reserve, Small int64

	used atomic.Int64
}

// Take reports whether a body that has some bytes already may have more.
func (p *Pool) Take(has, more int64) bool {
	most := p.Bytes
	if has+more <= p.Small {
		most += p.Reserve
	}
	if p.used.Add(more) > most {
		p.used.Add(-more)
		return false
	}
	return true
}

// Return gives bytes back.
func (p *Pool) Return(n int64) { p.used.Add(-n) }
