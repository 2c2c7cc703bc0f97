package api

var jobRoutes []route
