package grains

// probeHardware has nothing to ask, since Linux describes its hardware in files.
func probeHardware() hardware { return hardware{} }
