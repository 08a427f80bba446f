// The fields of a node that the console shows and edits, as the file has them.
import { posix } from 'node:path';
import { shortHash } from '../../core/hash.ts';
import type { JsonObject } from '../../core/json.ts';
import { isScriptFile } from '../bundle/built.ts';
import type { Bundle } from '../bundle/bundle.ts';
import type { BrowserNode, WorkflowNode } from '../model/graph.ts';

export interface NodeSettings {
  description: string | null;
  instructions: string | null;
  script: string | null;
  onScriptFailure: BrowserNode['onScriptFailure'] | null;
  props: JsonObject | null;
}

export function nodeSettingsOf(node: WorkflowNode): NodeSettings & { revision: string } {
  const isABrowser = node.type === 'browser';
  const settings: NodeSettings = {
    description: node.description ?? null,
    instructions: (isABrowser && node.instructions) || null,
    script:
      node.type === 'script'
        ? node.script
        : isABrowser && node.script
          ? posix.relative(scriptFolderOf(node), node.script)
          : null,
    onScriptFailure: isABrowser ? node.onScriptFailure : null,
    props: node.type === 'script' ? node.props : null,
  };
  return { ...settings, revision: shortHash(JSON.stringify(settings), 16) };
}

/** The scripts in the node's folder, as its `script` would name them. */
export function scriptsFor({ files }: Bundle, node: WorkflowNode): string[] {
  const folder = `${scriptFolderOf(node)}/`;
  return [...files.keys()]
    .filter((file) => file.startsWith(folder) && isScriptFile(file))
    .map((file) => file.slice(folder.length))
    .sort();
}

function scriptFolderOf({ type, key }: WorkflowNode): string {
  return type === 'script' ? 'src/scripts' : `shared/${key}`;
}
