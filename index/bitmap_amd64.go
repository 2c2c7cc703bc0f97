package index

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

//go:noescape
func vectorAnd(m, other *bitmap)

//go:noescape
func vectorAndNot(m, other *bitmap)

//go:noescape
func vectorCount(m *bitmap) int

func (m *bitmap) and(other *bitmap) {
	if hasVectors {
		vectorAnd(m, other)
	} else {
		m.plainAnd(other)
	}
}

func (m *bitmap) andNot(other *bitmap) {
	if hasVectors {
		vectorAndNot(m, other)
	} else {
		m.plainAndNot(other)
	}
}

func (m *bitmap) count() int {
	if hasVectors {
		return vectorCount(m)
	}
	return m.plainCount()
}
