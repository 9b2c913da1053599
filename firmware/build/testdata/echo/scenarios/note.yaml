title: starts with the project's files, and keeps what it wrote through a power cut
steps:
  - console: {board: sensor, command: swap_note written}
  - expect_message: {topic: nodes/esp32s3-sensor-01/state, fields: {state: flashed}}
  - reboot: {board: sensor}
  - console: {board: sensor, command: swap_note flashed}
  - expect_message: {topic: nodes/esp32s3-sensor-01/state, fields: {state: written}}
  - publish: {topic: test/allowed, payload: {}}
