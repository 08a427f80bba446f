// The names of a stack's resources. They are fixed, so that a grant can name what does not exist yet.
import { shortHash } from '../../core/hash.ts';

/** Converts `text` to ASCII of at most `length` characters. If that changes it, a hash is added to keep it unique. */
export function asciiName(text: string, length: number, forbidden = /[^\w-]+/g): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').replace(forbidden, '-');
  if (plain === text && text.length <= length) return text;
  return `${plain.slice(0, length - 9)}-${shortHash(text, 8)}`;
}

/** A stack's name has no underscore, so one stack's prefix never matches another's resources. */
export function prefixOf(stack: string): string {
  return `${asciiName(stack, 40)}_`;
}

export function machineName(stack: string, workflow: string): string {
  return prefixOf(stack) + asciiName(workflow, 80 - prefixOf(stack).length);
}

export type FunctionName = 'api' | 'trigger' | 'dispatch' | 'runner' | 'finish';

export function functionName(stack: string, name: FunctionName): string {
  return prefixOf(stack) + name;
}

export function secretPrefix(stack: string): string {
  return `stepwright/${stack}/`;
}

export function executionArn(machineArn: string, name: string): string {
  return `${machineArn.replace(':stateMachine:', ':execution:')}:${name}`;
}

export const deploymentOutput = 'StepwrightDeployment';

/** An execution's name cannot be reused for 90 days, so a resumed run's child executions need new names. */
export function childPrefix(run: string, lead: string): string {
  return lead.endsWith(`:${run}`) ? `${run}-` : `${run}-${lead.slice(-8)}-`;
}
