# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: moves nothing for a command that the Guardian denies
steps:
  - mesh:
      action: set_status_light
      args: {color: red, duration_ms: 30001}
      expect: {outcome: blocked, text: duration_ms must be}
  - expect_message:
      topic: security/decision
      fields: {command_id: $command, allowed: false}
  - expect_pins: []
  # The same command within the limit shows that a movement would have been seen.
  - mesh: {action: set_status_light, args: {color: red}}
  - expect_pins: [{light: [255, 0, 0]}]
