package chip

func (b *boot) serveDrivers() {}
