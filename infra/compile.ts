// A workflow's graph as a state machine. Each transition is a Task that runs its target, followed by that node's Choice.
import { routes, transitionId } from '../shared/runtime/aws/machine-state.ts';
import { edgesOf, isFanOut, nodeOf, pauses, type Workflow, type WorkflowNode } from '../shared/workflow/model/graph.ts';
import { labelOf, StateNames } from './state-names.ts';
import {
  askTask,
  branchesMap,
  closingStates,
  stepTask,
  successorTask,
  waitState,
  type State,
  type Target,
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

const insideTheMap: [string, string] = ['Branch', 'Branch Ended'];

/** A runner's answer, and the state that it leads to. */
type Route = [answer: string, state: string];

export function compile(workflow: Workflow, target: Target): Definition {
  // Any run can be served by these, whichever version it has. Each route is the state of that name.
  const common = {
    [routes.step]: stepTask(target, afterStep),
    [routes.successor]: successorTask(target),
    [routes.wait]: waitState(routes.step),
    [routes.ask]: askTask(target, routes.step),
    [routes.branches]: branchesMap(target, insideTheMap, routes.step),
    ...closingStates(target),
  };
  const names = new StateNames([afterStep, ...insideTheMap, ...Object.keys(common)]);
  const transitions = transitionsOf(workflow, names);
  const toItself = (route: string): Route => [route, route];
  const everyRoute = Object.values(routes)
    .filter((route) => route !== routes.step)
    .map(toItself);
  const hasBranches = [...workflow.nodes.values()].some(isFanOut);
  const endings = [routes.successor, routes.finish, ...(hasBranches ? [routes.branchEnded] : [])].map(toItself);

  const states = new Map<string, State>([...Object.entries(common), [afterStep, choiceOf(transitions, everyRoute)]]);
  const leaving = Map.groupBy(transitions, ({ from }) => from);
  for (const [key, arriving] of Map.groupBy(transitions, ({ to }) => to)) {
    const node = nodeOf(workflow, key);
    const choice = names.take(`After ${labelOf(node)}`);
    for (const { state } of arriving) states.set(state, stepTask(target, choice));
    states.set(choice, choiceOf(leaving.get(key) ?? [], [...addDetour(node, choice), ...endings]));
  }
  return { StartAt: routes.step, States: Object.fromEntries(states) };

  /** A node that pauses has a state of its own for that, and a Task that ends its step. */
  function addDetour(node: WorkflowNode, choice: string): Route[] {
    if (!pauses(node)) return [];
    const named = (what: string): string => names.take(`${labelOf(node)} (${what})`);
    const [detour, goOn] = isFanOut(node) ? [named('branches'), named('join')] : [named(node.type), named('go on')];
    const [route, state] = isFanOut(node)
      ? [routes.branches, branchesMap(target, [named('branch'), named('branch ended')], goOn)]
      : node.type === 'ask'
        ? [routes.ask, askTask(target, goOn)]
        : [routes.wait, waitState(goOn)];
    states.set(detour, state).set(goOn, stepTask(target, choice));
    return [[route, detour]];
  }
}

/** A branch begins in an execution of its own, so the edge to it is no transition. */
function transitionsOf(workflow: Workflow, names: StateNames): Transition[] {
  return [...workflow.nodes.values()].flatMap((node) =>
    [...new Set(edgesOf(node).flatMap(({ to, kind }) => (kind === 'branch' ? [] : [to])))].map((to) => ({
      from: node.key,
      to,
      state: names.take(`${labelOf(node)} to ${labelOf(nodeOf(workflow, to))}`),
    })),
  );
}

/** Any other answer leads to `Step`, which asks again and knows them all. */
function choiceOf(transitions: Transition[], others: Route[]): State {
  const choices = [...transitions.map(({ from, to, state }): Route => [transitionId(from, to), state]), ...others];
  return {
    Type: 'Choice',
    Choices: choices.map(([answer, Next]) => ({ Variable: '$.next', StringEquals: answer, Next })),
    Default: routes.step,
  };
}
