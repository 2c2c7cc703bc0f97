package api

// RouteNames lists the route table as "METHOD path", and tells nothing of who may use a route.
func RouteNames() (names []string) {
	for _, r := range routes {
		names = append(names, r.method+" "+r.path)
	}
	return names
}
