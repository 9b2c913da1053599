package cli

type firmwareCommands struct{}
