# yaml-language-server: $schema=../../schema/workflow.schema.json
id: nightly-claims # a copy of this folder shares its once keys, and so files nothing again
title: Nightly claims
description: Files the claims of an uploaded CSV, each at most once in any run, and reports on every row.
model: none
lock: payer-portal # a second sign-in would lock the account
finally: report
onBrowserLost: sign_in
timeout: 4h
maxSteps: 10000
browser:
  persist: true # if a run is killed, the next one reuses its sign-in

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
  read_file:
    name: Read the File
    type: script
    script: read-file.js
    props: { file: '${variables.file}', encoding: '${variables.encoding}' }
    next: sign_in

  sign_in:
    name: Sign In
    script: sign-in.js
    idempotent: true
    inputs: &portal
      type: object
      properties: { portal: { type: string, x-source: { from: workflow_input } } }
      required: [portal]
    transitions:
      - { to: refused, selector: '#sign-in-error' }
      - { to: next_claim, selector: '#dashboard' }
      - { to: ask_code, selector: '#code' }

  ask_code:
    name: Ask for Code
    type: ask
    question: Which code did the portal send?
    key: payer-sms
    secret: true
    schema: { type: string, pattern: '^\d{6}$' }
    timeout: 5m
    next: enter_code

  enter_code:
    name: Enter Code
    script: enter.js
    idempotent: true
    inputs:
      type: object
      properties: { answer: { type: string } }
      required: [answer]
    transitions:
      - { to: next_claim, selector: '#dashboard' }
      - { to: ask_code, selector: '#wrong-code' } # an earlier sign-in's code came late
      - { to: refused, selector: '#sign-in-error' }

  next_claim:
    name: Next Claim
    type: script
    script: next-claim.js
    next: any_left

  any_left:
    name: Any Left?
    type: condition
    if: ${dictionary.claim} !== null
    next: fill_claim
    else: done

  fill_claim:
    name: Fill Claim
    script: fill.js
    idempotent: true # the form's pages only change a draft
    retry: { attempts: 2 }
    inputs: &claim
      type: object
      properties:
        portal: { type: string, x-source: { from: workflow_input } }
        claim: { type: object, x-source: { from: dictionary, path: claim } }
      required: [portal, claim]
    transitions:
      - { to: sign_in, selector: '#password' }
      - { to: submit_claim }
    error: note_failure

  submit_claim:
    name: Submit Claim
    script: submit.js
    once: claim-${dictionary.claim.id}
    inputs: *claim
    transitions: [{ to: next_claim }]
    error: note_failure

  note_failure:
    name: Note Failure
    type: script
    script: note-failure.js
    props: { error: '${variables.error}' }
    next: next_claim

  done: { type: output, result: '${variables.counts}' }

  refused:
    name: Sign-in Refused
    type: output
    outcome: failure
    result: { problem: The portal refused the sign-in. }

  report:
    name: Write Results
    type: script
    script: report.js
    idempotent: true
    next: sign_out
    error: sign_out

  sign_out:
    name: Sign Out
    script: sign-out.js
    idempotent: true
    inputs: *portal
