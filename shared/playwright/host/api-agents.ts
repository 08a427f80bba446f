import type { Agent } from 'node:http';
import type { BrowserContext } from 'playwright-core';
import { serverObject } from './server.ts';

interface ApiContext {
  _defaultOptions: () => object;
  _ensureAgent: (protocol: string) => Agent;
}

/** Makes `page.request` connect through these agents. Playwright's own cannot be given an authority. */
export function setApiAgents(context: BrowserContext, agentFor: (protocol: string) => Agent): void {
  const api = serverObject(context).fetchRequest as unknown as ApiContext;
  const { _defaultOptions: options, _ensureAgent: ownAgent } = api;
  if (typeof options !== 'function' || typeof ownAgent !== 'function')
    throw new Error('Playwright has changed how it connects for a request.');
  api._defaultOptions = () => ({ ...options.call(api), proxy: undefined });
  api._ensureAgent = agentFor;
}
