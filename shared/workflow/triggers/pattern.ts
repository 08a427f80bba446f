// EventBridge matches the events of a deployed stack. This code validates a pattern, and matches replayed events.
import { InputError } from '../../core/errors.ts';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { formatCount, limits } from '../../core/limits.ts';
import { anyOf, type Test } from './pattern-rules.ts';

/** Returns a function that matches events. Throws for a pattern that EventBridge or CloudFormation would reject. */
export function compilePattern(pattern: JsonObject): Test {
  const fail = (excess: string): never => {
    throw new InputError(`event has more than ${excess}, which is EventBridge's limit. Split it into two triggers.`);
  };
  if (JSON.stringify(pattern).length > limits.patternLength)
    fail(`${formatCount(limits.patternLength)} characters as JSON`);
  if (combinationsIn(pattern) > limits.patternCombinations)
    fail(`${formatCount(limits.patternCombinations)} combinations of $or`);
  return allOf(pattern, 'event');
}

function allOf(pattern: JsonObject, path: string): Test {
  const tests = Object.entries(pattern).map(([key, wanted]): Test => {
    const at = `${path}.${key}`;
    if (isOrClause(key, wanted)) {
      const choices = wanted.map((choice) => allOf(choice, at));
      return (value) => choices.some((test) => test(value));
    }
    const test = isObject(wanted) ? allOf(wanted, at) : anyOf(wanted, at);
    return (value) => [own(value, key)].flat().some(test);
  });
  if (tests.length === 0) throw new InputError(`${path} is empty. Name a field, such as { source: [billing] }.`);
  return (value) => tests.every((test) => test(value));
}

function isOrClause(key: string, wanted: Json): wanted is JsonObject[] {
  return key === '$or' && Array.isArray(wanted) && wanted.length > 1 && wanted.every(isObject);
}

function combinationsIn(pattern: Json): number {
  const counts = Object.entries(isObject(pattern) ? pattern : {}).map(([key, wanted]) =>
    isOrClause(key, wanted) ? wanted.reduce((sum, choice) => sum + combinationsIn(choice), 0) : combinationsIn(wanted),
  );
  return counts.reduce((product, count) => product * count, 1);
}
