// Turns a recording, and what the person has decided about it, into a workflow's files.
import type { DraftNode, DraftStep, RecordingDraft, RecordingPlan } from '../../contract/recording.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Credentials } from '../../credentials/credential.ts';
import { expandName } from '../../workflow/expressions/templates.ts';
import { Names } from '../code.ts';
import { scriptSourceOf } from '../write-script.ts';
import { adviceOn } from './advice.ts';
import { nodesOf } from './nodes.ts';
import { asTyped, keysFor, type Column } from './row.ts';
import { isConfirmed, NodeScript, type SourcedNode } from './script.ts';
import { Sources, type SourcedStep } from './sources.ts';
import { labelOf, typedIn, type Step } from './steps.ts';
import {
  batchKey,
  endKey,
  keyTemplateOf,
  newWorkflowFile,
  outputKey,
  withNewNode,
  type Place,
} from './workflow-file.ts';

export interface Job {
  /** A new workflow, or a place in one for a new node. */
  target: { id: string; url: string; file: string | undefined } | Place;
  steps: Step[];
  columns: Column[];
  inputs: JsonObject;
  profile: string;
  credentials: Credentials;
  /** The workflow's file must name the profile, if a script needs it. */
  namesProfile: boolean;
}

export interface Drafted extends Omit<RecordingDraft, 'folder' | 'command'> {
  /** What saving must store. */
  credentials: Credentials;
  /** The row that was submitted during the recording. */
  sentRow: { key: string; node: string; isConfirmed: boolean; result: JsonObject } | undefined;
  newInputs: string[];
}

export function draftOf(job: Job, plan: RecordingPlan, withFiles: boolean): Drafted {
  const { target, profile } = job;
  const fresh = 'url' in target ? target : undefined;
  const kept = job.steps.filter(({ id }) => !plan.removed?.includes(id));
  const columns = job.columns.map((column) => asTyped(column, kept.flatMap(typedIn)));
  const passwords = job.steps.flatMap(({ password }) => (password && !password.isCode ? [password.value] : []));
  const baseURL = fresh && new URL(fresh.url).origin;
  const sources = new Sources({ ...job, columns, passwords, baseURL });
  const nodes = sourcedNodesOf(job, kept, plan, sources);
  const steps = nodes.flatMap((node) => node.steps);

  const reads = steps.filter(({ kind }) => kind === 'read');
  const varying = steps.filter(({ source }) => source && source.kind !== 'fixed').flatMap(typedIn);
  // A message that is both read and waited for must still be waited for by its words.
  const awaited = steps.flatMap(({ kind, pointed }) => (kind === 'wait' ? [pointed?.text] : []));
  const readTexts = reads.map(({ pointed }) => pointed?.text ?? '').filter((text) => !awaited.includes(text));
  const data = [...columns.map(({ text }) => text), ...varying, ...readTexts];
  const scripts = nodes.map((node) => ({ node, script: new NodeScript(node, data.filter(Boolean)) }));
  const shown = scripts.map(({ node, script }): DraftNode => {
    const { from, key, role, opening } = node;
    const stepsShown = node.steps.map((step) => shownStep(step, job.steps[step.id] ?? step, script));
    const opens = (opening && typedIn(opening)[0]) ?? null;
    return { from, key, role, opens, isConfirmed: isConfirmed(node, steps), steps: stepsShown };
  });

  const keys = fresh?.file === undefined ? [] : keysFor(columns, sources.usedColumns);
  const key = keys.find((one) => String(one) === String(plan.key)) ?? keys[0] ?? [];
  const advice = adviceOn({ nodes, shown, columns, key, sources, profile, isBatch: keys.length > 0 });
  for (const { node, script } of scripts) {
    const problem = script.problems.get(node.opening?.id ?? NaN) ?? node.opening?.problem;
    if (problem) advice.problems.push(`The page on which "${node.key}" begins cannot be opened again. ${problem}`);
  }
  const credentials = Object.fromEntries(
    [...sources.credentials].flatMap(([name, { value, origin }]) =>
      value === undefined || job.credentials[name] ? [] : [[name, { value, origins: [origin] }]],
    ),
  );
  const notes = Object.entries(credentials).map(
    ([name, { origins }]) =>
      `${name} is stored encrypted in the profile "${profile}", for ${String(origins)} only. It is in no file of the workflow.`,
  );

  const submit = shown.findLast(({ role }) => role === 'submit');
  const item = Object.fromEntries(columns.map(({ name, value }) => [name, value]));
  const sentRow =
    submit && key.length > 0 && withFiles
      ? {
          key: expandName('key', keyTemplateOf(key), { variables: { item }, dictionary: {}, session: {}, item }),
          node: submit.key,
          isConfirmed: submit.isConfirmed,
          result: Object.fromEntries(reads.map(({ name, pointed }) => [name, pointed?.text ?? ''])),
        }
      : undefined;
  if (sentRow)
    notes.push(
      `The row that you have just submitted, ${sentRow.key}, is marked as ${sentRow.isConfirmed ? 'done' : 'unknown'}, so no run on this machine sends it again.`,
    );

  const files: Record<string, string> = {};
  if (withFiles && advice.problems.length === 0) {
    const parts = {
      nodes: scripts.map(({ node, script }) => ({ ...node, used: [...script.used] })),
      inputs: sources.inputs,
      profile: job.namesProfile && sources.credentials.size > 0 ? profile : undefined,
    };
    for (const { node, script } of scripts)
      files[`shared/${node.key}/script.js`] = sourceOf(node, script, sources, item);
    if ('url' in target) {
      const declared = columns.filter(({ name }) => sources.usedColumns.has(name) || key.includes(name));
      const batch = target.file === undefined ? undefined : { file: target.file, columns: declared, key };
      const names = reads.map(({ name }) => name);
      files['workflow.yaml'] = newWorkflowFile({
        ...parts,
        id: target.id,
        baseURL: baseURL ?? '',
        reads: names,
        batch,
      });
    } else {
      const { files: edited, isReached } = withNewNode(target, parts);
      Object.assign(files, edited);
      const added = [...sources.inputs.keys()].filter((name) => !Object.hasOwn(job.inputs, name));
      if (added.length > 0)
        advice.warnings.push(`Every run and trigger must now give the input ${added.join(' and ')}.`);
      if (!isReached)
        advice.warnings.push(
          `No transition leads to the new node, because a script or another kind of edge chooses "${target.before}". Point that at "${nodes[0]?.key}".`,
        );
    }
  }
  return {
    ...{
      ...advice,
      notes,
      files,
      credentials,
      sentRow,
      key,
      keys,
      nodes: shown,
      newInputs: [...sources.inputs.keys()],
    },
    before: 'before' in target ? target.before : null,
    row: columns.map(({ name, header, text }) => ({ column: name, header, text })),
    nextStep: job.steps.length,
  };
}

function sourcedNodesOf({ target, inputs }: Job, kept: Step[], plan: RecordingPlan, sources: Sources): SourcedNode[] {
  const fresh = 'url' in target ? target : undefined;
  const taken = 'url' in target ? [batchKey, outputKey, endKey] : target.workflow.nodes.keys();
  const chosenInputs = Object.values(plan.sources ?? {}).flatMap(({ kind, names }) => (kind === 'input' ? names : []));
  // A results file has the columns status and reason of its own.
  const names = new Names([
    'item',
    'file',
    'batch',
    'status',
    'reason',
    'tab',
    ...Object.keys(inputs),
    ...chosenInputs,
  ]);
  return nodesOf(kept, plan, taken, !fresh).map((node, at, all) => {
    const hasRow = node.role !== 'setup';
    const steps = node.steps.map((step): SourcedStep => {
      const sourced = sources.resolve(step, plan.sources?.[step.id], hasRow);
      if (sourced.kind !== 'read') return sourced;
      const likely = /#([a-z][\w-]*)'|text-is\("([^"]+)"/i.exec(step.pointed?.reading?.locator ?? '');
      return { ...sourced, name: names.take(plan.readings?.[step.id] ?? likely?.[1] ?? likely?.[2] ?? '', 'value') };
    });
    // Each row begins on the page where the last one ended, so it must open its own.
    const beginsRow =
      fresh?.file !== undefined && hasRow && all[at - 1]?.role !== 'repeatable' && all[at - 1]?.role !== 'submit';
    const [first] = node.steps;
    const url =
      first?.action?.tool === 'navigate' ? undefined : at === 0 ? fresh?.url : beginsRow ? first?.url : undefined;
    const effects = { ok: true, page: [], sent: [], downloads: [], openedTab: false };
    const opening =
      url === undefined
        ? undefined
        : sources.resolve(
            { id: -1, url, tab: 1, after: [], action: { tool: 'navigate', url, ...effects } },
            undefined,
            hasRow,
          );
    return { ...node, steps, opening, closesTabs: beginsRow && kept.some(({ action }) => action?.openedTab) };
  });
}

function shownStep(step: SourcedStep, recorded: Step, script: NodeScript): DraftStep {
  const { id, kind, source, offers, name, pointed, action } = step;
  const text = kind === 'password' ? null : (pointed?.text ?? (typedIn(recorded).join(', ') || null));
  const problem = step.problem ?? script.problems.get(id) ?? null;
  return { id, kind, label: labelOf(step), text, source, offers, name, sent: action?.sent ?? [], problem };
}

function sourceOf({ key }: SourcedNode, script: NodeScript, { inputs }: Sources, item: JsonObject): string {
  const params = [...script.used].map((name) => ({
    name,
    description:
      name === 'item'
        ? 'The row.'
        : `An input of the run${inputs.get(name) ? `, for ${inputs.get(name)?.replaceAll('#', '')}` : ''}.`,
  }));
  const data = { ...Object.fromEntries([...inputs.keys()].map((name) => [name, ''])), item };
  const about = `${key.charAt(0).toUpperCase()}${key.slice(1).replaceAll('_', ' ')}.`;
  return scriptSourceOf(about, params, [{ data }], script.lines, script.helpers);
}
