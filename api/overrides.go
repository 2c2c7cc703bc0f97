package api

var overrideRoutes []route
