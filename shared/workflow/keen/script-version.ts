// Scripts for Keen's reference page and for 15.3 expect different things of `system/http` and of props. A project's
// files do not say which it is for, and one that was written for the reference page must keep working.
import type { Bundle } from '../bundle/bundle.ts';
import { solePlaceholder } from '../expressions/templates.ts';
import type { Workflow } from '../model/graph.ts';
import { keenSettingsFile, keenToolsFile, keenVersion } from '../model/keen.ts';
import type { Reporter } from '../parse/document.ts';
import type { FlowFile } from './flow-file.ts';
import { sourcesOf } from './root-agent.ts';

const usesHttp = (source: string): boolean =>
  source.includes('system/http') && /\b(get|getJson|post|postJson|request)\(/.test(source);
const reads = (source: string, names: string): boolean =>
  new RegExp(String.raw`\.(${names})\b|\b(${names})\b[\w\s,:]{0,100}\}\s*=`).test(source);

/** Whether the project has anything that the reference page lacks. */
export function showsCurrentVersion(bundle: Bundle, files: FlowFile[], workflow: Workflow): boolean {
  const sources = [...workflow.nodes.values()].map((node) => sourcesOf(bundle, node).join('\n'));
  const isCurrent = (source: string): boolean =>
    /['"]system\/(settings|secrets)['"]/.test(source) ||
    (usesHttp(source) && reads(source, 'body') && reads(source, 'ok|status'));
  return (
    [keenSettingsFile, keenToolsFile].some((file) => bundle.files.has(file)) ||
    files.some(({ isCompiled, nodes }) => isCompiled || nodes.some(({ summary }) => summary.length > 0)) ||
    sources.some(isCurrent)
  );
}

/** For a project that has not chosen a version. Warns of each script that the other choice would matter to. */
export function warnOfVersion(bundle: Bundle, { nodes }: Workflow, document: Reporter, hasOlderScripts: boolean): void {
  const remedy = `Write "keen: reference" or "keen: ${keenVersion}" in ${keenSettingsFile}, to say which it is for.`;
  for (const node of nodes.values()) {
    const source = sourcesOf(bundle, node).join('\n');
    const warn = (text: string): void => document.report(['nodes', node.key], `${text} ${remedy}`, 'warning');
    const hasPlaceholderProp =
      node.type === 'script' && Object.values(node.props).some((value) => solePlaceholder(value ?? null));
    if (hasOlderScripts && (usesHttp(source) || hasPlaceholderProp))
      warn(
        `Nothing shows that this project is for Keen ${keenVersion}, so this script gets its props as text, and the body alone from system/http.`,
      );
    else if (usesHttp(source) && !reads(source, 'ok|status|body'))
      warn(
        `In Keen ${keenVersion}, system/http gives { ok, status, body }, and this node's script reads none of them.`,
      );
  }
}
