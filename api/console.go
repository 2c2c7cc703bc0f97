package api

var consoleRoutes = []route{}
