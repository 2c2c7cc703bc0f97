package main

import (
	"github.com/spf13/pflag"

	"github.com/gluedex/gluedex/internal/auth"
)

func addAccessFlags(*pflag.FlagSet, *auth.Config) {}
