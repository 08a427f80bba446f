# yaml-language-server: $schema=../../schema/workflow.schema.json
title: Sign in with a code
description: Has the demo portal send a one-time code, asks a person for it, and types it into the page that is waiting.
model: none
evidence: steps
inputs:
  type: object
  properties:
    portal: { type: string, format: uri, description: "The portal's address." }
  required: [portal]

nodes:
  send_code:
    name: Send Code
    script: send.js
    inputs:
      type: object
      properties: { portal: { type: string } }
      required: [portal]
    transitions: [{ to: ask_code }]

  ask_code:
    name: Ask for Code
    type: ask
    question: Which code did ${variables.portal} send?
    schema: { type: string, pattern: '^\d{6}$' }
    timeout: 5m
    next: enter_code

  enter_code:
    name: Enter Code
    script: enter.js
    inputs:
      type: object
      properties: { answer: { type: string } }
      required: [answer]
    transitions:
      - { to: done, selector: '#dashboard' }
      - { to: ask_code, selector: '#sign-in-error' }

  done: { type: output, result: { signedIn: true } }
