# yaml-language-server: $schema=../../schema/workflow.schema.json
title: Monthly invoices
description: Fetches a month's invoice for each of many accounts, through a proxy, and puts the PDFs in a bucket.
model: none
evidence: steps
profiles: [vendor-*]
deliver: s3://${variables.bucket}/invoices/${variables.month}/

# The run's own profile holds the credentials that all accounts share.
browser:
  locale: de-DE
  timezoneId: Europe/Berlin
  proxy: { server: '##PROXY##', username: '##PROXY_USER##', password: '##PROXY_PASSWORD##' }
  httpCredentials: { username: '##GATE_USER##', password: '##GATE_PASSWORD##', origin: '##VENDOR##' }
  persist: true

inputs:
  type: object
  properties:
    accounts:
      { type: array, items: { type: string }, description: 'Each account needs a profile named vendor-ACCOUNT.' }
    portal: { type: string, format: uri, description: "The vendor's address." }
    month: { type: string, pattern: '^\d{4}-\d\d$', description: 'The month, such as 2026-01.' }
    bucket: { type: string, description: 'The S3 bucket for the PDFs.' }
  required: [accounts, portal, month, bucket]

nodes:
  each_account:
    name: Each Account
    type: each
    items: ${variables.accounts}
    profile: vendor-${variables.item}
    flow: fetch
    concurrency: 3
    next: done
    error: incomplete

  fetch:
    name: Fetch Invoice
    script: fetch.js
    idempotent: true
    inputs:
      type: object
      properties: { portal: { type: string }, month: { type: string }, item: { type: string } }
      required: [portal, month, item]

  done: { type: output, result: '${variables.branches}' }
  incomplete: { type: output, outcome: failure, result: '${variables.branches}' }
