// The guest's side of crypto calls, which the child process performs with Node's own crypto.
import { cryptoNames, pack, unpack, type Handle, type Packed } from '../crypto-values.ts';
import { chunkBytes, jsonUtility, slowUtility } from './host.ts';
import { bytesOf } from './text.ts';

const handles = new WeakMap<object, Handle>();

function classFor(kind: Handle['kind']): new () => object {
  class Class {
    get [Symbol.toStringTag](): string {
      return kind;
    }
  }
  Object.defineProperty(Class, 'name', { value: kind });
  for (const name of cryptoNames.methods[kind]) {
    const returnsNothing = name === 'update' && !kind.endsWith('pheriv');
    Reflect.set(Class.prototype, name, function (this: object, ...args: unknown[]): unknown {
      return returnsNothing && ArrayBuffer.isView(args[0])
        ? updateInChunks(this, args[0])
        : callMethod(this, name, args);
    });
  }
  return Class;
}

export const classes = Object.fromEntries(
  (Object.keys(cryptoNames.methods) as Handle['kind'][]).map((kind) => [kind, classFor(kind)]),
) as Record<Handle['kind'], new () => object>;

function packed(args: unknown[]): Packed {
  return pack(args, (object) => handles.get(object));
}

function unpacked(value: Packed): unknown {
  return unpack(value, ({ id, kind, fields }) => {
    const object = Object.assign(new classes[kind](), fields && unpacked(fields));
    handles.set(object, { id, kind });
    return object;
  });
}

function callMethod(object: object, name: string, args: unknown[]): unknown {
  const id = handles.get(object)?.id ?? 0;
  return unpacked(jsonUtility({ op: 'cryptoMethod', id, name, args: packed(args) }) as Packed) ?? object;
}

/** A file may be larger than a message. */
function updateInChunks(object: object, data: ArrayBufferView): object {
  const bytes = bytesOf(data);
  for (let start = 0; start < bytes.length; start += chunkBytes)
    callMethod(object, 'update', [bytes.subarray(start, start + chunkBytes)]);
  return object;
}

export function callFunction(name: string, ...args: unknown[]): unknown {
  return unpacked(jsonUtility({ op: 'cryptoFunction', name, args: packed(args) }) as Packed);
}

export async function callSubtle(name: string, ...args: unknown[]): Promise<unknown> {
  return unpacked((await slowUtility({ op: 'subtle', name, args: packed(args) })) as Packed);
}
