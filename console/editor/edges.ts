// The ways in which a node can lead to another.
import type { Json, SourceEdit } from '../../shared/client/index.ts';
import type { Editor } from './context.ts';
import { fieldOf, kindOf, kindsIn, labelOf, nounOf, typesOf } from './form/schema.ts';

export interface Outlet {
  field: string;
  label: string;
  /** The edits that make the node lead to `to` this way. */
  connect: (to: string) => SourceEdit[];
}

export function writtenNode({ source }: Editor, key: string): Json | undefined {
  return fieldOf(fieldOf(source.value, 'nodes'), key);
}

export function outletsOf(editor: Editor, key: string): Outlet[] {
  const node = writtenNode(editor, key);
  if (node === undefined) return [];
  const { properties = {} } = kindsIn(editor.schema).get(kindOf(node)) ?? {};
  return Object.entries(properties).flatMap(([field, schema]) => {
    const [target] = Object.entries(schema.items?.properties ?? {}).find(([, part]) => part['x-edge']) ?? [];
    if (!schema['x-edge'] && !target) return [];
    const [types, present] = [typesOf(schema), [fieldOf(node, field) ?? []].flat()];
    const valueWith = (to: string): Json => {
      if (target) return [...present, { [target]: to }];
      const keys = types.includes('array') ? [...new Set([...present, to])] : [to];
      return keys.length === 1 && types.includes('string') ? to : keys;
    };
    const name = target ? nounOf(field) : labelOf(field).toLowerCase();
    const replaced =
      !types.includes('array') && present.length > 0 ? `, in place of ${JSON.stringify(present[0])}` : '';
    const connect = (to: string): SourceEdit[] => [
      { op: 'test', path: ['nodes', key], value: node },
      { op: 'set', path: ['nodes', key, field], value: valueWith(to) },
    ];
    return [{ field, label: name + replaced, connect }];
  });
}
