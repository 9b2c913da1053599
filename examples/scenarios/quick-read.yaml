# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: reads the sensor in good time
steps:
  - mesh:
      action: read_temperature_humidity
      expect: {text: humidity, without: nan}
  - measure:
budgets:
  - {of: p95, at_most: 3s}
  - {metric: messages, at_most: 30}
