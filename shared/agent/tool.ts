import { z } from 'zod';
import type { ToolUse } from '../contract/actions.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import { safeParse } from '../core/safe-parse.ts';
import type { ToolSpec } from './model.ts';

/** `text` is for the model, and `action` for the run's events. A call that failed early has no action. */
export type ToolResult<End> = {
  text: string;
  /** If this is set, the model's task ends with this value. */
  end?: End;
  png?: Buffer;
} & ({ hasFailed?: false; action: ToolUse } | { hasFailed: true; action?: ToolUse });

export interface Tool<End = never> extends ToolSpec {
  /** A thrown error is reported to the model, unless it is a `Stop` or a `ModelError`. */
  run(input: unknown): Promise<ToolResult<End>>;
}

export function defineTool<Shape extends z.ZodRawShape, End = never>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>) => Promise<ToolResult<End>>,
): Tool<End> {
  const format = z.object(shape);
  const { $schema: _dialect, ...schema } = z.toJSONSchema(format, {
    io: 'input',
    // llama.cpp compiles the schema to a grammar, and fails on a large maxLength. `run` still checks the length.
    override: ({ jsonSchema }) => delete jsonSchema.maxLength,
  });
  return {
    name,
    description,
    schema: schema as JsonObject,
    async run(input) {
      const { success, data, error } = safeParse(format, withoutNulls(input));
      if (success) return run(data);
      const problems = error.issues
        .slice(0, 5)
        .map(({ path, message }) => `${path.join('.') || 'the arguments'}: ${message}`);
      throw new Error(`This call to ${name} is malformed. ${problems.join('; ')}.`);
    },
  };
}

/** Many models write null for a parameter that they leave out. */
export function withoutNulls(input: unknown): unknown {
  return isObject(input) ? Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)) : input;
}
