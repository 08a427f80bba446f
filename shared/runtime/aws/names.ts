// The names of a stack's resources. They are fixed, so that a grant can name what does not exist yet.
import { shortHash } from '../../core/hash.ts';

/** `text` in ASCII, at most `length` long. Where that has changed it, a hash keeps it apart from its like. */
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

/** A name is taken for 90 days, so the children of a resumed run's execution need names of their own. */
export function childPrefix(run: string, lead: string): string {
  return lead.endsWith(`:${run}`) ? `${run}-` : `${run}-${lead.slice(-8)}-`;
}
