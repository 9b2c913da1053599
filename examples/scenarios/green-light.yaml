# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: turns the status light green
steps:
  - mesh:
      action: set_status_light
      args: {color: green}
  - measure:
  - expect_pins:
      - light: [0, 255, 0]
