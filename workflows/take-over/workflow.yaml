# yaml-language-server: $schema=../../schema/workflow.schema.json
title: Take over
description: Signs in to the demo portal. A person solves its picture puzzle, and finishes the sign-in if the script fails.
model: none
inputs:
  type: object
  properties:
    portal: { type: string, format: uri, description: "The portal's address." }
  required: [portal]

nodes:
  open_portal:
    name: Open Portal
    script: open.js
    inputs:
      type: object
      properties: { portal: { type: string } }
      required: [portal]
    transitions:
      - { to: solve_puzzle, selector: '#puzzle' }
      - { to: sign_in, selector: '#username' }

  solve_puzzle:
    name: Solve Puzzle
    type: ask
    question: The portal shows a picture puzzle. Solve it, so that the run can sign in.
    takeover: true
    timeout: 10m
    # That node checks whether the puzzle is gone.
    next: open_portal

  sign_in:
    name: Sign In
    script: sign-in.js
    onScriptFailure: person
    keepPage: 10m
    transitions: [{ to: done }]

  done: { name: Signed In, type: output, result: { signedIn: true } }
