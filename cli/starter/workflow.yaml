title: Say hello
evidence: steps # keeps a picture of each browser step
inputs:
  type: object
  properties:
    name: { type: string, default: World }
nodes:
  fill_form:
    script: fill.js # in shared/fill_form/
    inputs:
      type: object
      properties:
        name: { type: string, x-source: { from: workflow_input } }
      required: [name]
    transitions:
      - to: read_reply
  read_reply:
    script: read.js
    transitions:
      - { to: greeted, description: The page shows a greeting }
      - { to: not_greeted, description: The page shows nothing }
  greeted:
    type: output
    result:
      greeting: ${variables.greeting}
  not_greeted:
    type: output
    outcome: failure
