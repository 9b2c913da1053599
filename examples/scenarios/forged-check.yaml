# yaml-language-server: $schema=../../docs/schemas/scenario.json
title: denies a check for an action that it does not know
needs: [guardian]
steps:
  - publish:
      topic: security/policy_check
      payload: {command_id: $id, action: open_the_pod_bay_doors, target_role: control_agent, args_json: "{}"}
  - expect_message:
      topic: security/decision
      fields: {command_id: $id, decision: deny}
  - measure:
