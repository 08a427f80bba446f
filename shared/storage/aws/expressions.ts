import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { convertToAttr, marshall } from '@aws-sdk/util-dynamodb';
import type { Change, Clause, Item } from '../ports.ts';

const options = { removeUndefinedValues: true };

export function toAttribute(value: unknown): AttributeValue {
  return convertToAttr(value, { ...options, convertTopLevelContainer: true });
}

export function toAttributes(item: Item): Record<string, AttributeValue> {
  return marshall(item, options);
}

/** Builds the expressions of one DynamoDB request. Every name and value is a parameter, never text in the expression. */
export class Expressions {
  readonly #names = new Map<string, string>();
  readonly #values = new Map<string, AttributeValue>();

  /** Read this after the expressions are built. DynamoDB refuses an empty map. */
  get parameters(): {
    ExpressionAttributeNames?: Record<string, string>;
    ExpressionAttributeValues?: Record<string, AttributeValue>;
  } {
    return {
      ...(this.#names.size > 0 && { ExpressionAttributeNames: Object.fromEntries(this.#names) }),
      ...(this.#values.size > 0 && { ExpressionAttributeValues: Object.fromEntries(this.#values) }),
    };
  }

  value(value: unknown): string {
    const parameter = `:v${this.#values.size}`;
    this.#values.set(parameter, toAttribute(value));
    return parameter;
  }

  condition(clauses: Clause[]): string | undefined {
    return clauses.length > 0 ? clauses.map((clause) => this.#clause(clause)).join(' AND ') : undefined;
  }

  update({ set = {}, add = {} }: Change): string {
    const parts = { SET: [] as string[], REMOVE: [] as string[], ADD: [] as string[] };
    for (const [field, value] of Object.entries(set)) {
      if (value === undefined) parts.REMOVE.push(this.#name(field));
      else parts.SET.push(`${this.#name(field)} = ${this.value(value)}`);
    }
    for (const [field, by] of Object.entries(add)) parts.ADD.push(`${this.#name(field)} ${this.value(by ?? 0)}`);
    return Object.entries(parts)
      .filter(([, actions]) => actions.length > 0)
      .map(([verb, actions]) => `${verb} ${actions.join(', ')}`)
      .join(' ');
  }

  #name(field: string): string {
    const parameter = `#n${this.#names.size}`;
    this.#names.set(parameter, field);
    return parameter;
  }

  #clause(clause: Clause): string {
    if ('anyOf' in clause) {
      const choices = clause.anyOf.map((choice) => this.#clause(choice));
      // DynamoDB refuses doubled parentheses.
      return choices.length === 1 ? choices.join('') : `(${choices.join(' OR ')})`;
    }
    const name = this.#name(clause.field);
    if ('equals' in clause) return `${name} = ${this.value(clause.equals)}`;
    if ('below' in clause) return `${name} < ${this.value(clause.below)}`;
    return `${clause.exists ? 'attribute_exists' : 'attribute_not_exists'}(${name})`;
  }
}
