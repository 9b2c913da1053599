# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: does not act when the allow is lost, and works again afterwards
steps:
  - fault: {kind: drop, board: control, topic: security/decision}
  - mesh:
      action: set_status_light
      args: {color: blue}
      expect: {outcome: queued}
  - expect_line:
      board: control
      text: id=$command .*missing Guardian allow
  - heal:
  - expect_pins: []
  - mesh: {action: set_status_light, args: {color: blue}}
  - expect_pins: [{light: [0, 0, 255]}]
