package api

var inventoryRoutes []route
