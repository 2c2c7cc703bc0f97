package api

var memberRoutes = []route{}
