package api

var watchRoutes = []route{}
