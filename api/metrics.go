package api

var metricRoutes = []route{}

// meters count the requests.
type meters struct{}

func newMeters(Config) *meters { return &meters{} }

func (*meters) record(*call) {}
