title: crashes
steps:
  - console: {board: sensor, command: crash, expect: {text: never}}
