# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: reports the Guardian's free heap
steps:
  - console:
      board: guardian
      command: heap_info
      expect: {text: ^Total free}
  - measure: {name: internal-free, number: 'Internal free: +(\d+)', unit: bytes, higher_is_better: true}
