package glue

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"

	"github.com/gluedex/gluedex/query"
)

// Target is one place where a job can land: a share on one kind of hardware.
// It is small and can be copied; what it points to never changes.
type Target struct {
	// Pushed is when its source last pushed, and Stale says that this was too
	// long ago. [Derive] leaves both to whoever keeps the source.
	Pushed time.Time
	Stale  bool

	key      uint64
	share    *share
	hardware *hardware
}

// Endpoint is a URL to which jobs can be submitted.
type Endpoint struct {
	URL string
	// Interface names the protocol, where the site publishes it.
	Interface string
}

// share is the half of a target that a queue decides, shared by its kinds of node.
type share struct {
	values    [fEnvironment - fSource]query.Value
	endpoints []Endpoint
	access    access
	downtimes []interval
	entries   layers
	// corrected has a bit for the slot of each field, of either half, that a [Correction] has set.
	corrected uint64
}

// hardware is the half of a target that a kind of node decides, shared by its queues.
type hardware struct {
	values     [fBench - fEnvironment]query.Value
	benchmarks []Benchmark // by name
	entries    layers
	// kindKey is what makes two environments the same kind of node. Their
	// published IDs do not, because ARC renumbers them on every run.
	kindKey string
}

// layers are the entries that half a target came from, the most specific first.
// One layer holds entries of one class, such as all of a share's endpoints.
type layers [][]Entry

func (s *share) at(f slot) *query.Value    { return &s.values[f-fSource] }
func (h *hardware) at(f slot) *query.Value { return &h.values[f-fEnvironment] }

func (t *Target) value(f slot) query.Value {
	if f < fEnvironment {
		return *t.share.at(f)
	}
	return *t.hardware.at(f)
}

// ID returns the target's id field.
func (t *Target) ID() string {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], t.key)
	return hex.EncodeToString(b[:])
}

// Key returns the ID as a number. Keys and IDs sort alike.
func (t *Target) Key() uint64 { return t.key }

// Site returns the target's site field.
func (t *Target) Site() string { return t.value(fSite).Text() }

// QueueKey returns a string that is the same for all targets of one queue of
// one host, whichever source or schema they came from.
func (t *Target) QueueKey() string { return t.share.queueKey() }

func (s *share) queueKey() string {
	host := s.at(fHost).Text()
	if host == "" {
		host = " " + s.at(fSite).Text() // so that it meets no queue of another site
	}
	return strings.ToLower(host + "/" + s.at(fQueue).Text())
}

// HardwareKey returns a string that is the same for targets on the same kind of
// node: platform, CPU model, cores, memory and GPUs, as they were published.
func (t *Target) HardwareKey() string { return t.hardware.kindKey }

// Endpoints returns where jobs are submitted. The caller must not change it.
func (t *Target) Endpoints() []Endpoint { return t.share.endpoints }

// Benchmarks returns the hardware's scores by name. The caller must not change it.
func (t *Target) Benchmarks() []Benchmark { return t.hardware.benchmarks }

// Serving reports whether the target takes jobs, downtimes aside: it is in
// production, not critical and not stale.
func (t *Target) Serving() bool {
	return t.value(fStatus).Text() == "production" && t.value(fHealth).Text() != "critical" && !t.Stale
}

// hashKey makes a target's key. Brokers keep IDs, so it must never change.
func hashKey(parts ...string) uint64 {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return binary.BigEndian.Uint64(sum[:])
}
