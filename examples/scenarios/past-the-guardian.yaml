# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: refuses a command that the Guardian was never asked about
steps:
  - mesh:
      action: gpio_write
      args: {pin: 6, state: 1}
      direct: true
      expect: {outcome: refused, text: missing Guardian allow}
  - expect_pins: []
