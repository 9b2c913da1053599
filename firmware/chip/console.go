package chip

func (b *boot) serveConsole() {}
