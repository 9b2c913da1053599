package cli

type viewCommands struct{}
