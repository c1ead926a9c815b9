package webhook

import "net/netip"

// Check judges an address as a dial does.
func (g *Guard) Check(addr netip.Addr) error { return g.check(addr) }
