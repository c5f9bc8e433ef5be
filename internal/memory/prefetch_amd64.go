package memory

// prefetch never faults, whatever the address.
func prefetch(start, size uintptr)
