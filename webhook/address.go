package webhook

import (
	"net/netip"
	"slices"
)

// addressClass is a kind of address, named as a refusal says it.
type addressClass struct {
	name   string
	access access
}

type access int

const (
	never access = iota
	onRequest
	open
)

// These tables are never written to.
var (
	// Services that hand out a machine's credentials from outside link-local space.
	cloudMetadata = prefixes(
		"fd00:ec2::/64",      // AWS
		"fd20:ce::254/128",   // Google Cloud
		"168.63.129.16/32",   // Azure
		"100.100.100.200/32", // Alibaba Cloud
		"192.0.0.192/32",     // Oracle Cloud
	)
	// Ranges that the internet does not route, which networks therefore use for themselves.
	specialPurpose = prefixes(
		"0.0.0.0/8", "240.0.0.0/4", // "this network", future use
		"100.64.0.0/10",             // carrier-grade NAT
		"192.0.0.0/24", "2001::/23", // protocol assignments, Teredo among them
		"198.18.0.0/15",                                                                   // benchmarking
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
	)
	publicIPv6 = prefixes("2000::/3", "64:ff9b::/96")

	// NAT64, well-known and local; and the old compatible and translated forms.
	endsInIPv4 = prefixes("64:ff9b::/96", "64:ff9b:1::/48", "::/96", "::ffff:0:0:0/96")
	sixToFour  = prefixes("2002::/16")
)

// classify takes an address that has no zone and is not IPv4-mapped.
func classify(addr netip.Addr) addressClass {
	switch {
	case addr.IsLinkLocalUnicast():
		return addressClass{"link-local", never}
	case within(cloudMetadata, addr):
		return addressClass{"a cloud metadata service", never}
	case addr.IsLoopback():
		return addressClass{"loopback", onRequest}
	case !addr.IsGlobalUnicast():
		return addressClass{"unspecified, multicast or broadcast", never}
	case addr.IsPrivate():
		return addressClass{"private", onRequest}
	case within(specialPurpose, addr), addr.Is6() && !within(publicIPv6, addr):
		return addressClass{"not public", onRequest}
	default:
		return addressClass{"public", open}
	}
}

// embeddedIPv4 returns the address to which a gateway would forward addr.
func embeddedIPv4(addr netip.Addr) (netip.Addr, bool) {
	octets := addr.As16()
	switch {
	case addr.IsLoopback(), addr.IsUnspecified():
		return netip.Addr{}, false
	case within(endsInIPv4, addr):
		return netip.AddrFromSlice(octets[12:])
	case within(sixToFour, addr):
		return netip.AddrFromSlice(octets[2:6])
	default:
		return netip.Addr{}, false
	}
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func prefixes(cidrs ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(cidrs))
	for i, cidr := range cidrs {
		parsed[i] = netip.MustParsePrefix(cidr)
	}
	return parsed
}
