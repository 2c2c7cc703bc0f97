package node

import "context"

// BookingConfig holds the constants that an operator can change.
type BookingConfig struct{}

func (n *Node) tendBookings(context.Context) {}
