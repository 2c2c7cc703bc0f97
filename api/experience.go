package api

var experienceRoutes []route
