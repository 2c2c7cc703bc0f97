//go:build !amd64

package index

func (m *bitmap) and(other *bitmap)    { m.plainAnd(other) }
func (m *bitmap) andNot(other *bitmap) { m.plainAndNot(other) }
func (m *bitmap) count() int           { return m.plainCount() }
