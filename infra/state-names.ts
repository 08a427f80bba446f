import type { WorkflowNode } from '../shared/workflow/model/graph.ts';

const longest = 80;

/** Hands out names that Step Functions accepts: ASCII, short, and each one once. */
export class StateNames {
  readonly #taken: Set<string>;

  constructor(reserved: string[]) {
    this.#taken = new Set(reserved);
  }

  take(wanted: string): string {
    for (let copy = 1; ; copy++) {
      const suffix = copy === 1 ? '' : ` (${copy})`;
      const name = wanted.slice(0, longest - suffix.length).trimEnd() + suffix;
      if (this.#taken.has(name)) continue;
      this.#taken.add(name);
      return name;
    }
  }
}

/** Short enough for two to fit in a name. It has no `$` or brace, which the CDK and CloudFormation would expand. */
export function labelOf({ name, key }: WorkflowNode): string {
  const inAscii = (text: string): string =>
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .replace(/[^\w.,()'+&/-]+/g, ' ')
      .trim()
      .slice(0, 38)
      .trimEnd();
  return [name, key].map(inAscii).find((label) => /[a-z]/i.test(label)) ?? 'Node';
}
