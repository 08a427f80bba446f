// Compiles a workflow to a state machine. Each transition is a Task that runs its target node, then that node's Choice.
import { routes, transitionId } from '../shared/runtime/aws/machine-state.ts';
import { endsOfPaths } from '../shared/workflow/model/batches.ts';
import {
  edgesOf,
  nodeOf,
  pauses,
  startsBranches,
  type Workflow,
  type WorkflowNode,
} from '../shared/workflow/model/graph.ts';
import {
  askTask,
  branchesMap,
  closingStates,
  stepTask,
  successorTask,
  waitState,
  type State,
  type MachineSettings,
} from './states.ts';

export interface Definition {
  StartAt: string;
  States: Record<string, State>;
}

interface Transition {
  from: string;
  to: string;
  state: string;
}

const afterStep = 'After Step';
const maxNameLength = 80;
const branchStateNames: [string, string] = ['Branch', 'Branch Ended'];

/** The `next` value that a runner returns, and the state that it leads to. */
type Route = [result: string, state: string];

export function compile(workflow: Workflow, target: MachineSettings): Definition {
  // These states can serve a run of any workflow version. Each route is also the name of its state.
  const common = {
    [routes.step]: stepTask(target, afterStep),
    [routes.successor]: successorTask(target),
    [routes.wait]: waitState(routes.step),
    [routes.ask]: askTask(target, routes.step),
    [routes.branches]: branchesMap(target, branchStateNames, routes.step),
    ...closingStates(target),
  };
  const names = new StateNames([afterStep, ...branchStateNames, ...Object.keys(common)]);
  const returns = returnsOf(workflow);
  const transitions = transitionsOf(workflow, returns, names);
  const routeToSameName = (route: string): Route => [route, route];
  const everyRoute = Object.values(routes)
    .filter((route) => route !== routes.step)
    .map(routeToSameName);
  const hasBranches = [...workflow.nodes.values()].some(startsBranches);
  const endings = [routes.successor, routes.finish, ...(hasBranches ? [routes.branchEnded] : [])].map(routeToSameName);

  const states = new Map<string, State>([...Object.entries(common), [afterStep, choiceOf(transitions, everyRoute)]]);
  const outgoing = Map.groupBy(transitions, ({ from }) => from);
  for (const [key, incoming] of Map.groupBy(transitions, ({ to }) => to)) {
    const node = nodeOf(workflow, key);
    const choice = names.take(`After ${labelOf(node)}`);
    for (const { state } of incoming) states.set(state, stepTask(target, choice));
    // The task that ends a batch's path also runs the batch node, and so takes one of that node's transitions.
    const onward = [key, ...(returns.get(key) ?? [])].flatMap((from) => outgoing.get(from) ?? []);
    states.set(choice, choiceOf(onward, [...addPauseStates(node, choice), ...endings]));
  }
  return { StartAt: routes.step, States: Object.fromEntries(states) };

  /** Adds two states for a node that pauses: one that waits, and a Task that then completes the step. */
  function addPauseStates(node: WorkflowNode, choice: string): Route[] {
    if (!pauses(node) || (node.type === 'batch' && !startsBranches(node))) return [];
    const named = (what: string): string => names.take(`${labelOf(node)} (${what})`);
    const [pause, resume] = startsBranches(node)
      ? [named('branches'), named('join')]
      : [named(node.type), named('go on')];
    const [route, state] = startsBranches(node)
      ? [routes.branches, branchesMap(target, [named('branch'), named('branch ended')], resume)]
      : node.type === 'ask'
        ? [routes.ask, askTask(target, resume)]
        : [routes.wait, waitState(resume)];
    states.set(pause, state).set(resume, stepTask(target, choice));
    return [[route, pause]];
  }
}

/** For each node that ends a path, the batches that it returns to. */
function returnsOf(workflow: Workflow): Map<string, string[]> {
  const returns = new Map<string, string[]>();
  for (const batch of workflow.nodes.values().filter((node) => node.type === 'batch'))
    for (const key of endsOfPaths(workflow, batch)) returns.set(key, [...(returns.get(key) ?? []), batch.key]);
  return returns;
}

/** Leaves out the edges to branches, because each branch starts in its own execution. A batch's paths return to it. */
function transitionsOf(workflow: Workflow, returns: Map<string, string[]>, names: StateNames): Transition[] {
  return [...workflow.nodes.values()].flatMap((node) =>
    [
      ...new Set([
        ...edgesOf(node).flatMap(({ to, kind }) => (kind === 'branch' ? [] : [to])),
        ...(returns.get(node.key) ?? []),
      ]),
    ].map((to) => ({
      from: node.key,
      to,
      state: names.take(`${labelOf(node)} to ${labelOf(nodeOf(workflow, to))}`),
    })),
  );
}

/** An unknown result leads to `Step`, which asks the runner again and handles every route. */
function choiceOf(transitions: Transition[], others: Route[]): State {
  const choices = [...transitions.map(({ from, to, state }): Route => [transitionId(from, to), state]), ...others];
  return {
    Type: 'Choice',
    Choices: choices.map(([result, Next]) => ({ Variable: '$.next', StringEquals: result, Next })),
    Default: routes.step,
  };
}

/** Generates names that Step Functions accepts: ASCII, short and unique. */
class StateNames {
  readonly #taken: Set<string>;

  constructor(reserved: string[]) {
    this.#taken = new Set(reserved);
  }

  take(wanted: string): string {
    for (let copy = 1; ; copy++) {
      const suffix = copy === 1 ? '' : ` (${copy})`;
      const name = wanted.slice(0, maxNameLength - suffix.length).trimEnd() + suffix;
      if (this.#taken.has(name)) continue;
      this.#taken.add(name);
      return name;
    }
  }
}

/** Two labels must fit in a state name. They have no `$` or braces, which the CDK and CloudFormation would expand. */
function labelOf({ name, key }: WorkflowNode): string {
  const toAscii = (text: string): string =>
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .replace(/[^\w.,()'+&/-]+/g, ' ')
      .trim()
      .slice(0, 38)
      .trimEnd();
  return [name, key].map(toAscii).find((label) => /[a-z]/i.test(label)) ?? 'Node';
}
