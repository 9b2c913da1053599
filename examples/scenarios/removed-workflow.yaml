# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: never runs a workflow that was removed
pins: []
steps:
  - tool:
      name: automation_create_workflow
      args: {name: later, steps: [{delay_ms: 2000, action: set_status_light, args: {color: red}}]}
  - capture: {workflow: '(wf-\w+)'}
  - tool:
      name: automation_remove
      args: {id: $workflow}
  - hold:
      for: 3s
      steps:
        - expect_pins: []
        - expect_no_message: {fields: {action: set_status_light}}
        - tool: {name: automation_list, expect: {without: $workflow .*enabled=yes}}
