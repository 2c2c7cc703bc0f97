package api

var pullRoutes []route
