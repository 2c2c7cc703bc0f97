package main

import (
	"github.com/spf13/pflag"

	"github.com/gluedex/gluedex/internal/limits"
)

func addLimitFlags(*pflag.FlagSet, *limits.Config) {}
