package main

import (
	"github.com/spf13/pflag"

	"github.com/gluedex/gluedex/internal/node"
)

func addBookingFlags(*pflag.FlagSet, *node.BookingConfig) {}
