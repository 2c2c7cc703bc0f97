package api

// limiter holds what callers have used of their limits.
type limiter struct{}

func newLimiter(Config) *limiter { return &limiter{} }

// withinLimits runs the route's handler.
func (s *server) withinLimits(c *call) error { return c.route.handle(s, c) }
