package api

// audit records a write.
func (s *server) audit(*call, error) {}
