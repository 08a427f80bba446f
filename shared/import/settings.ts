// Turns Playwright's options, from its config file, `test.use` and `newContext`, into a workflow's `browser` settings.
import fs from 'node:fs';
import path from 'node:path';
import type { NodePath } from '@babel/traverse';
import { devices } from 'playwright-core';
import type { z } from 'zod';
import { isObject, own, type Json, type JsonObject } from '../core/json.ts';
import { browserFormat } from '../workflow/parse/browser-format.ts';
import { isSecret, keyOf, variableAt } from './environment.ts';
import { Source, type Note } from './source.ts';
import { chainOf, membersOf, nameOf, resolved, within } from './syntax.ts';

/** These say how tests are watched and reported, and change nothing for the site. */
const ofTheRunner = new Set(
  'headless slowMo devtools channel trace video screenshot recordVideo acceptDownloads defaultBrowserType'.split(' '),
);
const remedies: Partial<Record<string, string>> = {
  storageState: ' Add a node that signs in, or give the file to "profile state import".',
  testIdAttribute: ' getByTestId looks for data-testid, so use locator() for another attribute.',
};

export class Settings {
  readonly browser: JsonObject = {};
  readonly credentials = new Set<string>();

  /** Reads the `playwright.config` file in this folder, if it has one. */
  readConfig(folder: string, notes: Note[]): void {
    const file = configIn(folder);
    if (!file) return;
    const source = new Source(file, notes);
    const objects = within(source.program).filter((each) => each.isObjectExpression());
    const config = objects
      .map(membersOf)
      .find((members) => ['use', 'projects', 'testDir'].some((name) => members.has(name)));
    for (const [name, value] of config ?? []) {
      if (name === 'use') this.read(source, value);
      if (name === 'webServer' || name === 'globalSetup')
        source.note(value, `${name} is left out. Do that yourself before a run.`);
      if (name === 'projects' && /dependencies|storageState|baseURL/.test(source.textOf(value)))
        source.note(value, 'The projects are left out, with their own options and any sign-in that they depend on.');
    }
  }

  read(source: Source, given: NodePath): void {
    const options = resolved(given);
    const isDevice = options.isMemberExpression() && chainOf(options.node)[0] === 'devices';
    const device = isDevice ? devices[nameOf(options.node.property, options.node.computed) ?? ''] : undefined;
    if (device) {
      Object.assign(this.browser, { viewport: { ...device.viewport }, userAgent: device.userAgent });
      if (device.isMobile) source.note(given, 'Of this device, only the viewport and the user agent are carried over.');
    } else if (!options.isObjectExpression())
      source.note(given, 'These options are left out, because they are computed. Set them under "browser".');
    else {
      for (const member of options.get('properties')) {
        if (member.isSpreadElement()) this.read(source, member.get('argument'));
        else if (member.isObjectProperty()) this.#set(source, nameOf(member.node.key) ?? '', member.get('value'));
      }
    }
  }

  #set(source: Source, name: string, at: NodePath): void {
    if (ofTheRunner.has(name)) return;
    if (name === 'contextOptions' || name === 'launchOptions') return this.read(source, at);
    const format = Object.entries<z.ZodType>(browserFormat.shape).find(([key]) => key === name)?.[1];
    if (!format)
      return source.note(
        at,
        `The option ${name} is left out, because a workflow has no such setting.${remedies[name] ?? ''}`,
      );
    const keys = new Set<string>();
    const value = valueOf(source, at, keys);
    if (value === undefined || !format.safeParse(value).success)
      return source.note(
        at,
        `The option ${name} is left out, because its value is computed or does not fit. Set it under "browser".`,
      );
    this.browser[name] = value;
    for (const key of keys) this.credentials.add(key);
    if (isObject(value) && typeof own(value, 'password') === 'string' && keys.size === 0)
      source.note(
        at,
        `A password is now in workflow.yaml. Write '##PASSWORD##' instead, and store it with "profile set".`,
      );
  }
}

export function configIn(folder: string): string | undefined {
  return ['ts', 'js', 'mts', 'mjs', 'cts', 'cjs']
    .map((ending) => path.join(folder, `playwright.config.${ending}`))
    .find(fs.existsSync);
}

/** A setting can hold a token but no input, so a variable of the environment becomes a credential, and is added to `keys`. */
function valueOf(source: Source, given: NodePath, keys: Set<string>): Json | undefined {
  const at = resolved(given);
  const hasDefault = at.isLogicalExpression() && at.node.operator !== '&&';
  const name = variableAt(hasDefault ? resolved(at.get('left')) : at);
  if (name !== undefined && hasDefault && !isSecret(name)) {
    source.note(given, `This setting has its default, and no longer reads ${name}. Change it in workflow.yaml.`);
    return valueOf(source, at.get('right'), keys);
  }
  if (name !== undefined) {
    keys.add(keyOf(name));
    return `##${keyOf(name)}##`;
  }
  if (at.isTemplateLiteral()) {
    const parts = at.get('expressions').map((part) => valueOf(source, part, keys));
    if (!parts.every((part) => typeof part === 'string' || typeof part === 'number')) return undefined;
    return at.node.quasis.map(({ value }, index) => `${value.cooked}${parts[index] ?? ''}`).join('');
  }
  if (at.isObjectExpression()) {
    const entries = [...membersOf(at)].map(([key, value]) => [key, valueOf(source, value, keys)] as const);
    const isWhole = entries.length === at.node.properties.length && entries.every(([, value]) => value !== undefined);
    return isWhole ? (Object.fromEntries(entries) as JsonObject) : undefined;
  }
  const evaluated = at.evaluate();
  return evaluated.confident ? (evaluated.value as Json | undefined) : undefined;
}
