# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: brings an async reading back in a second turn
labels: [climate]
steps:
  - chat:
      prompt: How humid is it?
      script:
        - calls: [{tool: mesh_send_command, args: {action: read_temperature_humidity}}]
        - say: I am asking.
        - say: It is dry.
      expect:
        tools: [{name: mesh_send_command, text: humidity=}]
      then:
        - model_sees: humidity=\d+
          reply: It is dry
