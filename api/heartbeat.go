package api

func (s *server) heartbeat(c *call) error {
	name, revision := c.pathValue("name"), c.count("revision", 0)
	if revision == 0 {
		c.refuse("revision must be given: it is in the reply to the source's last push or heartbeat")
	}
	return c.write(func(id string) (uint64, error) {
		return s.Node.Heartbeat(c.r.Context(), id, name, uint64(revision))
	})
}
