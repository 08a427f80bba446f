// YAML would turn the id 00123 into 123, and round a 20-digit one. This keeps what the person wrote.
import { isMap, isScalar, isSeq, type Scalar } from 'yaml';
import { own, type Json } from '../../core/json.ts';
import { readNumber, typesOf } from '../schemas/coerce.ts';

const examplesInASchema = new Set(['default', 'const', 'enum']);

export function keepWrittenScalars(node: unknown, schema: Json | undefined): void {
  if (isScalar(node)) {
    if (isMeantAsText(node, typesOf(schema))) node.value = node.source;
  } else if (isSeq(node)) {
    for (const item of node.items) keepWrittenScalars(item, own(schema, 'items'));
  } else if (isMap(node)) {
    const describesText = node.get('type') === 'string';
    for (const { key, value } of node.items) {
      const name = isScalar(key) ? String(key.value) : '';
      const isExample = describesText && examplesInASchema.has(name);
      const described = own(own(schema, 'properties'), name) ?? own(schema, 'additionalProperties');
      keepWrittenScalars(value, isExample ? { type: 'string', items: { type: 'string' } } : described);
    }
  }
}

function isMeantAsText({ value, source = '' }: Scalar, types: string[]): boolean {
  if (value === null || typeof value === 'string') return false;
  if (typeof value === 'boolean') return types.includes('string') && !types.includes('boolean');
  if (typeof value !== 'number' || readNumber(source) === undefined) return true;
  if (types.includes('number') || types.includes('integer')) return false;
  // Where nothing asks for a number, 12e3 is far likelier a code than twelve thousand.
  return types.includes('string') || /^\d+e\d+$/i.test(source);
}
