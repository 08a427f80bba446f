import { expect, test } from 'vitest';
import { readWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { bundleOf } from '../support/workflows.ts';

const read = (trigger: string) =>
  readWorkflow(bundleOf({ 'workflow.yaml': `nodes: { done: { type: output } }\ntriggers: [{ ${trigger} }]` }));

test.each([
  ['upload: a/, inputs: { id: "${evnt.id}" }', '${evnt.id} is not a placeholder of a trigger'],
  ['upload: a/, inputs: { id: [{ a: "${event.id}-${events.id}" }] }', '${events.id} is not a placeholder'],
  ['upload: a/, inputs: { id: "${session.userID}" }', 'can read only the event'],
  ['upload: a/, inputs: { id: "${event id}" }', 'is not a placeholder'],
  ['every: 1h, inputs: { day: "${event.date}" }', "finds nothing in a schedule's event"],
  ['every: 1h, uploads: "s3://books/${event.time}/"', 'is not expanded in uploads'],
])('the trigger { %s } gets a warning, and still loads', (trigger, message) => {
  const { workflow, document } = read(trigger);
  expect(document.problems).toMatchObject([{ severity: 'warning', message: expect.stringContaining(message) }]);
  expect(workflow?.triggers).toHaveLength(1);
});

test.each([
  'upload: a/, inputs: { a: "${event}", b: "${ event.detail.rows[0] } of ${event.name}", c: "$5 {a}" }',
  'every: 1h, inputs: { at: "${event.time}", all: "${event}" }',
])('the trigger { %s } gets none', (trigger) => {
  expect(read(trigger).document.problems).toEqual([]);
});
