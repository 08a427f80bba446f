import { parsePath } from '../expressions/data-paths.ts';
import { placeholdersIn } from '../expressions/templates.ts';
import { nodesOnPaths } from '../model/batches.ts';
import { reachableFrom, type BatchNode, type Workflow } from '../model/graph.ts';
import type { Reporter } from '../parse/document.ts';
import { suggest } from '../../core/text.ts';

const fileSettings = ['sheet', 'encoding', 'separator'] as const;

export function checkBatch(workflow: Workflow, node: BatchNode, document: Reporter): void {
  const path = ['nodes', node.key];
  if ((node.file === undefined) === (node.items === undefined))
    document.report(path, 'A batch takes its items from file or from items. Give it one of the two.');
  for (const setting of node.items === undefined ? [] : fileSettings) {
    if (node[setting] !== undefined)
      document.report([...path, setting], `${setting} is about a file, and this batch has items. Remove it.`);
  }
  checkKey(node, document);

  const inner = [...nodesOnPaths(workflow, node)].find((key) => workflow.nodes.get(key)?.type === 'batch');
  if (inner === node.key)
    document.report(
      path,
      `A path of "${node.key}" leads back to it. Let the path end: the batch then goes on by itself.`,
    );
  else if (inner !== undefined)
    document.report(
      path,
      `A path of "${node.key}" leads to the batch "${inner}". Put one batch after the other, with next.`,
    );
  else if (node.check !== undefined) checkLookUp(workflow, node, node.check, document);
}

function checkKey({ key, itemKey, columns }: BatchNode, document: Reporter): void {
  if (itemKey === undefined) return;
  const report = (message: string): void => document.report(['nodes', key, 'key'], message);
  const fields = placeholdersIn(itemKey)
    .map((path) => parsePath(path.replace(/^variables\.(?=item\b)/, '')))
    .filter(([scope]) => scope === 'item');
  if (fields.length === 0)
    report('Every item would have the same key. Put a part of the item in it, such as ${item.id}.');
  for (const [, name] of columns ? fields : []) {
    if (name !== undefined && !Object.hasOwn(columns ?? {}, name))
      report(`The batch has no column "${name}". ${suggest(name, Object.keys(columns ?? {}))}`);
  }
}

/** A check runs for an item that may have been sent, so it must not lead to the node that sends it. */
function checkLookUp(workflow: Workflow, { key, flow }: BatchNode, check: string, document: Reporter): void {
  const shared = reachableFrom(workflow, [check]).intersection(reachableFrom(workflow, [flow]));
  const sender = shared.values().find((each) => {
    const node = workflow.nodes.get(each);
    return node && 'idempotent' in node && !node.idempotent;
  });
  if (sender === undefined) return;
  const message = `The check leads to "${sender}", which could send the item again. Keep it off this path, or set idempotent: true if it only reads.`;
  document.report(['nodes', key, 'check'], message);
}
