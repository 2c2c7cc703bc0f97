package main

import (
	"github.com/spf13/pflag"

	"github.com/gluedex/gluedex/internal/auth"
)

func addAccessFlags(flags *pflag.FlagSet, config *auth.Config) {
	flags.StringVar(&config.AdminTokenHash, "admin-token-hash", "", "the SHA-256 of the first admin's token, in `hex`; it turns authentication on")
	flags.BoolVar(&config.PrivateReads, "private-reads", false, "make reading need credentials too")
}
