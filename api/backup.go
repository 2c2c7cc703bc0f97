package api

var backupRoutes = []route{}
