package chip

func (b *boot) serveNetwork() {}
