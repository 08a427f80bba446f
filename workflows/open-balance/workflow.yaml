# yaml-language-server: $schema=../../schema/workflow.schema.json
title: Open balance
description: Asks the demo portal's API about every invoice at once, and adds up what is owed. It needs no browser.
model: none
inputs:
  type: object
  properties:
    portal: { type: string, format: uri, description: "The portal's address." }
  required: [portal]

triggers:
  - event: { source: [billing], detail-type: [Invoice Due] }
    inputs: { portal: 'http://127.0.0.1:4180' }

nodes:
  list:
    type: script
    script: fetch.js
    props: { url: '${variables.portal}/api/v1/invoices', into: invoices }
    idempotent: true
    next: each_invoice

  # Each branch's dictionary starts as one invoice, and replaces that invoice in the list when the branch ends.
  each_invoice:
    type: each
    items: ${dictionary.invoices}
    flow: look_up
    next: add_up

  look_up:
    type: script
    script: fetch.js
    props: { url: '${variables.portal}/api/v1/invoices/${dictionary.id}', into: details }
    idempotent: true

  add_up:
    type: script
    script: add-up.js
    next: anything_owed

  anything_owed:
    type: condition
    if: ${variables.owedCents} > 0
    next: owing
    else: settled

  owing:
    type: output
    outcome: owing
    result: { owedCents: '${variables.owedCents}', unpaid: '${variables.unpaid}' }

  settled: { type: output, outcome: settled }
