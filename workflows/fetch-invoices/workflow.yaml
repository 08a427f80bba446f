# yaml-language-server: $schema=../../schema/workflow.schema.json
title: Fetch invoices
description: Signs in to the demo portal once, and downloads its invoices three at a time.
model: none
evidence: steps
inputs:
  type: object
  properties:
    portal: { type: string, format: uri, description: "The portal's address." }
    wanted: { type: string, description: "An upload with one invoice's number on each line. Default: every invoice." }
  required: [portal]

triggers:
  - schedule: 0 2 * * MON-FRI
    timezone: Europe/Berlin
    enabled: false
    inputs: { portal: 'http://127.0.0.1:4180' }
  - upload: wanted/
    inputs: { portal: 'http://127.0.0.1:4180', wanted: '${event.name}' }

nodes:
  list_invoices:
    name: List Invoices
    script: list.js
    idempotent: true
    inputs:
      type: object
      properties: { portal: { type: string }, wanted: { type: string } }
      required: [portal]
    transitions: [{ to: each_invoice }]

  # Each branch gets its own browser, which is signed in and shows the invoice list.
  each_invoice:
    name: Each Invoice
    type: each
    items: ${variables.invoices}
    flow: download
    concurrency: 3
    next: done

  download:
    script: download.js
    idempotent: true
    inputs:
      type: object
      properties: { item: { type: string } }
      required: [item]

  done:
    type: output
    result: { fetched: '${variables.invoices}' }
