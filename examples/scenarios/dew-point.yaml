# yaml-language-server: $schema=../../docs/schemas/scenario.json
# Run with --files examples/files.
title: runs a script from flash
pins: [] # the script drives none
steps:
  - tool:
      name: lua_run_script
      args:
        path: /spiffs/scripts/dew_point.lua
        args: {celsius: 25, humidity: 60}
        confirmed: true
      expect: {text: ^dew point 17\.0$}
  - measure:
