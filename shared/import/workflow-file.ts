// Writes a workflow whose nodes run one after the other.
import { Document, isSeq, visit } from 'yaml';
import type { Json, JsonObject } from '../core/json.ts';
import { slugOf } from '../workflow/model/slug.ts';
import type { Input } from './environment.ts';

interface Outline {
  title: string;
  inputs: Map<string, Input>;
  browser: JsonObject;
  scriptName: string;
  nodes: { name: string; text: string; args: string[] }[];
}

export function workflowOf({ title, inputs, browser, scriptName, nodes }: Outline): {
  files: Map<string, string>;
  keys: string[];
} {
  const keys = keysFor(nodes.map(({ name }) => name));
  const files = new Map<string, string>();
  const entries = nodes.map(({ name, text, args }, at): [string, Json] => {
    const key = keys[at] ?? '';
    // A hook that runs for several tests has one script.
    const first = nodes.findIndex((other) => other.text === text);
    if (first === at) files.set(`shared/${key}/${scriptName}`, text);
    const properties = Object.fromEntries(args.map((arg) => [arg, { type: 'string' }]));
    const node = {
      name,
      script: first === at ? scriptName : `../${keys[first]}/${scriptName}`,
      ...(args.length > 0 && { inputs: { type: 'object', properties, required: args } }),
      transitions: [{ to: keys[at + 1] ?? 'done' }],
    };
    return [key, node];
  });

  const required = [...inputs].flatMap(([name, { isRequired }]) => (isRequired ? [name] : []));
  const properties = Object.fromEntries(
    [...inputs].map(([name, input]) => [name, { type: 'string', default: input.default }]),
  );
  const document = new Document(
    {
      title,
      inputs:
        inputs.size > 0
          ? { type: 'object', properties, required: required.length > 0 ? required : undefined }
          : undefined,
      browser: Object.keys(browser).length > 0 ? browser : undefined,
      nodes: Object.fromEntries([...entries, ['done', { type: 'output' }]]),
    },
    { aliasDuplicateObjects: false },
  );
  visit(document, {
    Collection(_key, collection, parents) {
      // The entries of the workflow and of its nodes each get a line.
      collection.flow = isSeq(collection) || parents.length > 6;
    },
  });
  const text = document.toString({ lineWidth: 0, singleQuote: true });
  files.set('workflow.yaml', text.replace(/^( *transitions: |.*\brequired: )\[ (.*) \]( })?$/gm, '$1[$2]$3'));
  return { files, keys };
}

/** A key is also a folder in shared/, beside `lib` and `files`. */
function keysFor(names: string[]): string[] {
  const taken = new Set(['done', 'lib', 'files']);
  return names.map((name) => {
    const slug = slugOf(name)
      .replace(/^(.{50}).+/u, '$1')
      .replace(/_$/, '');
    const wanted = /^\p{L}/u.test(slug) ? slug : `step_${slug}`.replace(/_$/, '');
    let key = wanted;
    for (let copy = 2; taken.has(key); copy++) key = `${wanted}_${copy}`;
    taken.add(key);
    return key;
  });
}
