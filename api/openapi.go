package api

var specRoutes = []route{}
