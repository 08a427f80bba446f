// Node's own cryptography, for one script. It runs in the child, which the host kills at the script's time limit.
import crypto from 'node:crypto';
import { types } from 'node:util';
import { cryptoNames, pack, unpack, type Handle, type Packed } from '../crypto-values.ts';
import { checkCall, checkSubtleCall } from './crypto-checks.ts';

/** An object is of no further use after one of these. */
const lastMethods = ['digest', 'sign', 'verify'];

export class Cryptography implements Disposable {
  /** These count towards the script's memory. */
  readonly #objects = new Map<number, { object: object; kind: Handle['kind'] }>();
  #lastId = 0;
  #queue: Promise<unknown> = Promise.resolve();
  #hasEnded = false;
  /** A call is running on another thread, where only the end of the process can stop it. */
  isBusy = false;

  callFunction(name: string, packed: Packed): Packed {
    if (name === 'constants') return this.#pack({ ...crypto.constants });
    const args = this.#unpack(packed);
    checkCall(name, args);
    return this.#pack(invoke(crypto, cryptoNames.functions, name, args));
  }

  /** Gives undefined for a method that returns its own object. */
  callMethod(id: number, name: string, packed: Packed): Packed {
    const { object, kind } = this.#find(id);
    const args = this.#unpack(packed);
    checkCall(name, args);
    const result = invoke(object, cryptoNames.methods[kind], name, args);
    if (lastMethods.includes(name)) this.#objects.delete(id);
    return this.#pack(result === object ? undefined : result);
  }

  /** Calls run one at a time, so that a script can keep only one more thread busy. */
  callSubtle(name: string, packed: Packed): Promise<Packed> {
    const result = this.#queue.then(async () => {
      if (this.#hasEnded) throw new Error('The script has ended.');
      const args = this.#unpack(packed);
      checkSubtleCall(name, args);
      this.isBusy = true;
      return this.#pack(await invoke(crypto.subtle, cryptoNames.subtle, name, args));
    });
    this.#queue = Promise.allSettled([result]).then(() => (this.isBusy = false));
    return result;
  }

  [Symbol.dispose](): void {
    this.#hasEnded = true;
    this.#objects.clear();
  }

  #find(id: number): { object: object; kind: Handle['kind'] } {
    const found = this.#objects.get(id);
    if (!found) throw new Error('This object has already given its result. Create another.');
    return found;
  }

  #unpack(args: Packed): unknown[] {
    return unpack(args, ({ id }) => this.#find(id).object) as unknown[];
  }

  #pack(value: unknown): Packed {
    return pack(value, (object) => {
      const kind = kindOf(object);
      if (!kind) return undefined;
      const id = ++this.#lastId;
      this.#objects.set(id, { object, kind });
      const fields = keyFields
        .filter((name) => name in object)
        .map((name) => [name, Reflect.get(object, name) as unknown]);
      return { id, kind, fields: this.#pack(Object.fromEntries(fields)) };
    });
  }
}

const keyFields = 'type algorithm extractable usages asymmetricKeyType asymmetricKeyDetails symmetricKeySize'.split(
  ' ',
);

function kindOf(object: object): Handle['kind'] | undefined {
  if (types.isCryptoKey(object)) return 'CryptoKey';
  const classes = ['KeyObject', 'Hash', 'Hmac', 'Sign', 'Verify', 'Cipheriv', 'Decipheriv'] as const;
  return classes.find((name) => object instanceof (crypto[name] as unknown as new () => object));
}

function invoke(target: object, allowed: string[], name: string, args: unknown[]): unknown {
  if (!allowed.includes(name)) throw new TypeError(`The sandbox's crypto has no ${name}.`);
  return Reflect.apply(Reflect.get(target, name) as () => unknown, target, args);
}
