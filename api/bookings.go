package api

var bookingRoutes []route
