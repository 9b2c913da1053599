package chip

func (b *boot) serveStorage() {}
