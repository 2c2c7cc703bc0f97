package api

var benchmarkRoutes []route
