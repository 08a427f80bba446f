// A workflow's graph as a state machine. Each transition is a Task that runs its target, followed by that node's Choice.
import { routes, transitionId } from '../shared/aws/machine-state.ts';
import { edgesOf, nodeOf, type Workflow } from '../shared/workflow/graph.ts';
import { labelOf, StateNames } from './state-names.ts';
import { closingStates, stepTask, successorTask, type State, type Target } from './states.ts';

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

export function compile(workflow: Workflow, target: Target): Definition {
  // Besides the graph's own transitions, a runner may answer with any route. Each is the state of that name.
  const common = {
    [routes.step]: stepTask(target, afterStep),
    [routes.successor]: successorTask(target),
    ...closingStates(target),
  };
  const names = new StateNames([afterStep, ...Object.keys(common)]);
  const transitions = transitionsOf(workflow, names);
  const states = new Map<string, State>([...Object.entries(common), [afterStep, choiceOf(transitions)]]);

  const leaving = Map.groupBy(transitions, ({ from }) => from);
  for (const [key, arriving] of Map.groupBy(transitions, ({ to }) => to)) {
    const choice = names.take(`After ${labelOf(nodeOf(workflow, key))}`);
    for (const { state } of arriving) states.set(state, stepTask(target, choice));
    states.set(choice, choiceOf(leaving.get(key) ?? []));
  }
  return { StartAt: routes.step, States: Object.fromEntries(states) };
}

function transitionsOf(workflow: Workflow, names: StateNames): Transition[] {
  return [...workflow.nodes.values()].flatMap((node) =>
    [...new Set(edgesOf(node).map(({ to }) => to))].map((to) => ({
      from: node.key,
      to,
      state: names.take(`${labelOf(node)} to ${labelOf(nodeOf(workflow, to))}`),
    })),
  );
}

function choiceOf(transitions: Transition[]): State {
  const choices = [
    ...transitions.map(({ from, to, state }) => [transitionId(from, to), state]),
    ...Object.values(routes).flatMap((route) => (route === routes.step ? [] : [[route, route]])),
  ];
  return {
    Type: 'Choice',
    Choices: choices.map(([answer, Next]) => ({ Variable: '$.next', StringEquals: answer, Next })),
    Default: routes.step,
  };
}
