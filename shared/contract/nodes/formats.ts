// The formats of values in a workflow file.
import { z } from 'zod';
import { anyObject } from '../../core/json-format.ts';
import type { Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { durationPattern, formatDuration, parseDuration } from '../../core/duration.ts';

export const text = z.string().min(1);
/** Text that YAML may have read as a number, such as the node key `10`. */
export const label = z.union([z.string(), z.number()], 'must be text').transform(String);
export const count = z.int().positive();
export const map = anyObject('must be a map');
export const userSchema = anyObject('must be a JSON Schema, such as { type: object, properties: { … } }');

export const oneOrMoreNodes = z
  .union([label, z.array(label).min(1)], 'must be a node key or a list of node keys')
  .transform((keys) => [keys].flat());

export function countUpTo(max: number): z.ZodInt {
  return count.max(max, `must be at most ${max}`);
}

const durationRemedy = 'must be a positive number of seconds, or text such as 500ms, 30s, 5m, 2h or 3d';
export const duration = z
  .union([z.number(), z.string().regex(durationPattern, durationRemedy)], durationRemedy)
  .transform(parseDuration)
  .refine((ms) => ms > 0, durationRemedy);

export function durationUpTo(maxMs: number): typeof duration {
  return duration.refine((ms) => !(ms > maxMs), `must be at most ${formatDuration(maxMs)}`);
}

// A Bedrock id goes into an IAM policy, where it must not be a wildcard.
export const modelNamePattern = /^(none|bedrock:[\w.:/-]+|(anthropic|openai|openai-compatible):\S+)$/;
export const modelNameRemedy = 'must be none, bedrock:ID, anthropic:ID, openai:ID or openai-compatible:ID';
export const model = z
  .string()
  .regex(modelNamePattern, modelNameRemedy)
  .describe('The model to fall back on, or "none".');

export const temperature = z.number().min(0, 'must be from 0 to 2').max(2, 'must be from 0 to 2');
export const reasoningLevels = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type ReasoningLevel = (typeof reasoningLevels)[number];

/** Matches a placeholder such as `${variables.a.b}`, and captures its path. */
export const placeholderPattern = /\$\{\s*((?:variables|dictionary|session|item)(?:[.[](?:[^{}]*[^{}\s])?)?)\s*\}/g;
export const solePlaceholderPattern = new RegExp(`^${placeholderPattern.source}$`);

export const listOrPlaceholder = z
  .unknown()
  .refine(
    (value) => Array.isArray(value) || (typeof value === 'string' && solePlaceholderPattern.test(value)),
    'must be a list, or one placeholder such as ${dictionary.claims}',
  )
  .meta({ type: ['array', 'string'] }) as z.ZodType<Json>;

export const retry = z
  .strictObject({
    attempts: countUpTo(limits.attempts).default(3).describe('How many tries in all.'),
    /** In milliseconds. */
    delay: z
      .union([z.literal(0), duration], durationRemedy)
      .default(1000)
      .describe('Before the second try. Default: 1s.'),
    backoff: z
      .number()
      .refine((factor) => factor >= 1, 'must be at least 1')
      .default(2)
      .describe('What each delay is multiplied by.'),
  })
  .describe('Try a failed step again, before any fallback or error edge.');

export type Retry = z.output<typeof retry>;
