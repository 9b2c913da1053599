package registry

import (
	"context"
	"slices"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// Forwards reports whether the node leaves sensors and outputs to other boards.
func (r *Registry) Forwards() bool {
	return r.roles == coordinator || r.roles == everyone && r.config.Gaps.EdgeForwards
}

// ownerOf returns the role that a Coordinator hands a call to, if any.
func ownerOf(name string, args tool.Args) (wire.Role, bool) {
	switch name {
	case "gpio_write", "set_status_light", "ws2812_set", "servo_write", "virtual_device_control":
		return wire.Control, true
	case "virtual_device_read":
		return wire.Sensor, true
	case "read_temperature_humidity":
		namesWiring := slices.ContainsFunc([]string{"sda_gpio", "scl_gpio", "i2c_port", "scl_hz", "address"},
			func(key string) bool { return args.Get(key).Exists() })
		return wire.Sensor, !namesWiring
	}
	return "", false
}

func (r *Registry) forward(ctx context.Context, caller tool.Caller, target wire.Role, action string, args tool.Args) tool.Result {
	command := Command(target, action, args.Without("local"))
	if chat, ok := bus.ChatOf(ctx); ok && caller == tool.FromLLM && !r.config.Gaps.ForwardsLoseResult {
		command = ReplyingTo(chat, command)
	}
	return r.config.Command.Run(ctx, command)
}

// Command is the arguments of mesh_send_command for one action.
func Command(target wire.Role, action string, args tool.Args) tool.Args {
	return tool.Args("{}").WithText("target_role", string(target)).WithText("action", action).With("args", string(args))
}

// ReplyingTo fills in what a command lacks for its outcome to come back to a chat.
func ReplyingTo(chat bus.Chat, command tool.Args) tool.Args {
	if !command.Get("async").Exists() {
		command = command.With("async", "true")
	}
	if command.Text("reply_channel") == "" {
		command = command.WithText("reply_channel", chat.Channel)
	}
	if command.Text("reply_chat_id") == "" {
		command = command.WithText("reply_chat_id", chat.ID)
	}
	return command
}
