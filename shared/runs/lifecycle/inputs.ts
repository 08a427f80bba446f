import { InputError } from '../../core/errors.ts';
import { jsonBytes, type JsonObject } from '../../core/json.ts';
import { formatCount, limits } from '../../core/limits.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Workflow } from '../../workflow/model/graph.ts';
import { applySchema } from '../../workflow/schemas/inputs.ts';
import { mismatches, type Mismatch } from '../../workflow/schemas/user-schema.ts';

export class InvalidInputsError extends InputError {
  readonly mismatches: Mismatch[];

  constructor(found: Mismatch[]) {
    super(found.map(describeInput).join('\n'));
    this.mismatches = found;
  }
}

export function describeInput({ path, message }: Mismatch): string {
  return path.length > 0 ? `The input "${path.join('.')}" ${message}.` : `The inputs ${message}.`;
}

export function checkInputs(workflow: Workflow, given: JsonObject, secrets: Secrets): JsonObject {
  const inputs = applySchema(workflow.inputs, given);
  if (jsonBytes(inputs) > limits.dictionaryBytes) {
    const limit = `${formatCount(limits.dictionaryBytes)} bytes of JSON`;
    throw new InputError(
      `The inputs are over the limit of ${limit}, which the dictionary holds. Give large data as an upload.`,
      { field: 'inputs' },
    );
  }
  const found = workflow.inputs ? mismatches(workflow.inputs, inputs) : [];
  if (found.length > 0)
    throw new InvalidInputsError(found.map(({ path, message }) => ({ path, message: secrets.mask(message) })));
  return inputs;
}
