# yaml-language-server: $schema=../../schema/workflow.schema.json
id: file-claims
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

nodes:
  claims:
    name: Claims
    type: batch
    items: ${variables.claims}
    key: claim-${item.id} at ${variables.portal} # a trial on another portal does not count
    setup: sign_in
    flow: fill_claim
    check: check_claim
    next: done

  sign_in:
    name: Sign In
    script: sign-in.js
    instructions: 'Sign in at {{.portal}} as ##USERNAME## with ##PASSWORD##.'
    idempotent: true
    transitions:
      - { to: refused, selector: '#sign-in-error' }
      - { to: signed_in, selector: '#dashboard' }

  signed_in: { name: Signed In, type: output }

  refused:
    name: Sign-in Refused
    type: output
    outcome: failure
    result: { reason: The portal refused the user name or the password. }

  fill_claim:
    name: Fill Claim
    script: fill.js
    instructions: |
      Enter a new claim at {{.portal}}/claims/new, and stop at its review page. Do not submit it.
      - claim number: {{.item.id}}
      - member id: {{.item.member}}
      - date of service: {{.item.date}}
      - amount: {{.item.amount}}
    idempotent: true # the form's pages only change a draft
    transitions: [{ to: submit_claim }]

  # This node is not idempotent: once it has acted, it is never run again for that claim.
  submit_claim:
    name: Submit Claim
    script: submit.js
    instructions: Confirm the claim {{.item.id}} on its review page, and submit it once.
    transitions:
      - { to: save_receipt, selector: '#reference' }
      - { to: rejected, selector: '#rejection' }

  # This is a node of its own, because the model never takes over from a script that has sent the claim.
  save_receipt:
    name: Save Receipt
    script: save.js
    instructions: The claim has been filed. Download its receipt, and hand on its reference as the variable reference.
    idempotent: true

  # The script throws Rejected with the portal's words, so only the model comes here.
  rejected:
    name: Rejected
    type: output
    outcome: failure
    result: { reason: The portal rejected the claim. }

  check_claim:
    name: Check Claim
    script: check.js
    idempotent: true

  done: { type: output, result: '${variables.batch}' }
