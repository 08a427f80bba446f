# yaml-language-server: $schema=../../schema/workflow.schema.json
id: nightly-claims # a copy of this folder shares its keys, and so files nothing again
title: Nightly claims
description: Files the claims of an uploaded spreadsheet, each at most once in any run, and reports on every row.
model: none
lock: payer-portal # a second sign-in would lock the account
finally: sign_out
browser: { persist: true } # if a run is killed, the next one reuses its sign-in

inputs:
  type: object
  properties:
    portal: { type: string, format: uri, description: "The portal's address." }
    file: { type: string, default: claims.csv, description: 'An upload with the columns id, member, date and amount.' }
    encoding: { enum: [utf-8, windows-1252], default: utf-8, description: 'The encoding of the file.' }
  required: [portal]

triggers:
  - upload: claims/
    inputs: { portal: 'http://127.0.0.1:4180', file: '${event.name}' }

nodes:
  claims:
    type: batch
    file: uploads/${variables.file}
    encoding: ${variables.encoding}
    columns: { id: text, member: text, date: date, amount: number }
    key: claim-${item.id}
    setup: sign_in
    flow: fill_claim
    check: check_claim
    next: done

  sign_in:
    script: sign-in.js
    idempotent: true
    transitions: &after_sign_in
      - { to: refused, selector: '#sign-in-error' }
      - { to: signed_in, selector: '#dashboard' }
      - { to: ask_code, selector: '#code' } # the form comes back after a wrong code
  ask_code:
    type: ask
    question: Which code did the portal send?
    key: payer-sms
    secret: true
    schema: { type: string, pattern: '^\d{6}$' }
    timeout: 5m
    next: enter_code
  enter_code:
    script: enter.js
    idempotent: true
    inputs: { type: object, properties: { answer: { type: string } }, required: [answer] }
    transitions: *after_sign_in
  signed_in: { type: output }
  refused: { type: output, outcome: failure, result: { reason: The portal refused the sign-in. } }

  # The form's pages only change a draft. A claim's key is taken when submit_claim acts.
  fill_claim: { script: fill.js, idempotent: true, transitions: [{ to: submit_claim }] }
  submit_claim: { script: submit.js }
  check_claim: { script: check.js, idempotent: true }

  done: { type: output, result: '${variables.batch}' }
  sign_out: { script: sign-out.js, idempotent: true }
