# yaml-language-server: $schema=../../schema/workflow.schema.json
title: File claims
description: Files each claim on the demo portal at most once, even if the process dies.
inputs:
  type: object
  properties:
    portal: { type: string, format: uri, description: "The portal's address." }
    claims:
      type: array
      items:
        type: object
        properties:
          id: { type: string, minLength: 1 }
          member: { type: string, minLength: 1 }
          date: { type: string, format: date }
          amount: { type: number, exclusiveMinimum: 0 }
        required: [id, member, date, amount]
  required: [portal, claims]
onBrowserLost: sign_in

nodes:
  sign_in:
    name: Sign In
    script: sign-in.js
    instructions: 'Sign in at {{.portal}} as ##USERNAME## with ##PASSWORD##.'
    idempotent: true
    inputs:
      type: object
      properties:
        portal: { type: string, x-source: { from: workflow_input } }
      required: [portal]
    transitions:
      - { to: refused, selector: '#sign-in-error' }
      - { to: next_claim, description: Signed in }

  next_claim:
    name: Next Claim
    script: next.js
    idempotent: true
    inputs:
      type: object
      properties:
        claims: { type: array, x-source: { from: workflow_input } }
      required: [claims]
    transitions:
      - { to: fill_claim, description: A claim has not been sent }
      - { to: check_claim, description: A claim was sent with no known result }
      - { to: done, description: Every claim has a result }

  fill_claim:
    name: Fill Claim
    script: fill.js
    instructions: |
      Enter a new claim at {{.portal}}/claims/new, and stop at its review page. Do not submit it.
      - claim number: {{.claim.id}}
      - member id: {{.claim.member}}
      - date of service: {{.claim.date}}
      - amount: {{.claim.amount}}
    idempotent: true # the form's pages only change a draft
    inputs: &claim
      type: object
      properties:
        portal: { type: string, x-source: { from: workflow_input } }
        claim: { type: object, x-source: { from: node_output, node: next_claim } }
      required: [portal, claim]
    transitions: [{ to: submit_claim }]

  # This node is not idempotent: if it is interrupted, it is never run again for that claim.
  submit_claim:
    name: Submit Claim
    script: submit.js
    instructions: |
      Confirm and submit the claim {{.claim.id}} from its review page, unless that has been done.
      If the portal files it, download the receipt.
    inputs: *claim
    transitions: [{ to: next_claim }]
    error: check_claim

  check_claim:
    name: Check Claim
    script: check.js
    idempotent: true
    inputs: *claim
    transitions: [{ to: next_claim }]

  done:
    type: output
    result:
      filed: ${variables.filed}
      rejected: ${variables.rejected}
      unknown: ${variables.unknown}

  refused:
    name: Sign-in Refused
    type: output
    outcome: failure
    result: { problem: The portal refused the user name or the password. }
