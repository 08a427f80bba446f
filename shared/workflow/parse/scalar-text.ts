// YAML would turn the id 00123 into 123, and would round a 20-digit id. Such values are kept as text.
import { isMap, isScalar, isSeq, type Scalar } from 'yaml';
import { own, type Json } from '../../core/json.ts';
import { readNumber, typesOf } from '../schemas/coerce.ts';

const valueKeywords = new Set(['default', 'const', 'enum']);

export function keepScalarText(node: unknown, schema: Json | undefined): void {
  if (isScalar(node)) {
    if (isMeantAsText(node, typesOf(schema))) node.value = node.source;
  } else if (isSeq(node)) {
    for (const item of node.items) keepScalarText(item, own(schema, 'items'));
  } else if (isMap(node)) {
    const describesText = node.get('type') === 'string';
    for (const { key, value } of node.items) {
      const name = isScalar(key) ? String(key.value) : '';
      const holdsValue = describesText && valueKeywords.has(name);
      const valueSchema = own(own(schema, 'properties'), name) ?? own(schema, 'additionalProperties');
      keepScalarText(value, holdsValue ? { type: 'string', items: { type: 'string' } } : valueSchema);
    }
  }
}

function isMeantAsText({ value, source = '' }: Scalar, types: string[]): boolean {
  if (value === null || typeof value === 'string') return false;
  if (typeof value === 'boolean') return types.includes('string') && !types.includes('boolean');
  if (typeof value !== 'number' || readNumber(source) === undefined) return true;
  if (types.includes('number') || types.includes('integer')) return false;
  // Unless the schema asks for a number, 12e3 is more likely to be a code than twelve thousand.
  return types.includes('string') || /^\d+e\d+$/i.test(source);
}
