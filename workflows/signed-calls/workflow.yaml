# yaml-language-server: $schema=../../schema/workflow.schema.json
title: Signed calls
description: Fetches a claim and its member from two APIs that throttle, and has a model review them in three ways.

inputs:
  type: object
  properties:
    portal: { type: string, format: uri, description: "The APIs' address." }
    claim: { type: string, default: C-1001 }
  required: [portal]

nodes:
  fetch_claim:
    name: Fetch Claim
    type: script
    script: fetch-claim.js
    props: { portal: '${variables.portal}', id: '${variables.claim}' }
    idempotent: true
    retry: &patiently { attempts: 5, delay: 2s }
    next: fetch_member

  fetch_member:
    name: Fetch Member
    type: script
    script: fetch-member.js
    props: { portal: '${variables.portal}', id: '${variables.details.member}' }
    idempotent: true
    retry: *patiently
    next: review

  review:
    type: parallel
    flows: [coding, coverage, urgency]
    next: merged

  coding:
    type: llm
    prompts: [{ role: user, content: 'Do the codes fit the notes? ${variables.details}' }]
    schema: &verdict
      type: object
      properties: { ok: { type: boolean }, why: { type: string } }
      required: [ok, why]
    retry: *patiently

  coverage:
    type: llm
    prompts: [{ role: user, content: 'Does the plan cover the claim? ${variables.member} ${variables.details}' }]
    schema: *verdict
    retry: *patiently

  urgency:
    type: llm
    prompts: [{ role: user, content: 'Can this claim wait a week? ${variables.details}' }]
    schema: *verdict
    retry: *patiently

  merged:
    type: output
    result:
      coding: ${variables.branches[0].result}
      coverage: ${variables.branches[1].result}
      urgency: ${variables.branches[2].result}
