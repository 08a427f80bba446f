// The console shows and edits these fields of a node, in the form that they have in the workflow file.
import { posix } from 'node:path';
import type { NodeSettings } from '../../contract/api.ts';
import { shortHash } from '../../core/hash.ts';
import { isScriptFile } from '../bundle/built.ts';
import { isKeenProject, type Bundle } from '../bundle/bundle.ts';
import type { WorkflowNode } from '../model/graph.ts';

export const keenIsReadOnly = "A Keen project is edited in Keen's own editor.";

/** Says why the node cannot be changed in its workflow's folder, if so. */
export function whyReadOnly(bundle: Bundle, node: WorkflowNode): string | null {
  if (isKeenProject(bundle)) return keenIsReadOnly;
  const tool = node.type === 'script' && node.toolOf;
  return tool
    ? `This is a tool of the node "${tool.node}". Edit it under that node's tools, in the workflow file.`
    : null;
}

export function nodeSettingsOf(node: WorkflowNode): NodeSettings & { revision: string } {
  const isBrowser = node.type === 'browser';
  const settings: NodeSettings = {
    description: node.description ?? null,
    instructions: (isBrowser && node.instructions) || null,
    script:
      node.type === 'script'
        ? node.script
        : isBrowser && node.script
          ? posix.relative(scriptFolderOf(node), node.script)
          : null,
    onScriptFailure: isBrowser ? node.onScriptFailure : null,
    props: node.type === 'script' ? node.props : null,
  };
  return { ...settings, revision: shortHash(JSON.stringify(settings), 16) };
}

/** Returns the scripts in the node's folder, as values for its `script` field. */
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
