package api

var accessRoutes = []route{}
