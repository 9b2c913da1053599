# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: shows the model what the Sensor read, and acts on its word
labels: [climate]
steps:
  - set_sensor:
      climate: {celsius: 31.5, humidity: 40}
  - chat:
      prompt: Warn me if the room is warm.
      script:
        - calls:
            - tool: mesh_send_command
              args: {action: read_temperature_humidity, async: false}
        - calls:
            - tool: mesh_send_command
              args: {action: set_status_light, args: {color: red}, async: false}
        - say: It is warm.
      expect:
        model_sees: temperature=31\.5 C
        reply: ^It is warm\.$
  - measure:
  - expect_pins:
      - light: [255, 0, 0]
