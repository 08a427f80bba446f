// The global `crypto`, and the common part of `node:crypto`.
import { cryptoNames } from '../../crypto-values.ts';
import { callFunction, callSubtle, classes } from '../crypto-calls.ts';
import { bytesOf } from '../text.ts';

type Call = (...args: unknown[]) => unknown;

function bound(names: string[], call: (name: string, ...args: unknown[]) => unknown): Record<string, Call> {
  return Object.fromEntries(names.map((name) => [name, (...args: unknown[]) => call(name, ...args)]));
}

/** Without a callback, this is the synchronous function. */
function withCallback(name: string): Call {
  return (...args) => {
    if (typeof args.at(-1) !== 'function') return callFunction(name, ...args);
    const result = callFunction(name, ...args.slice(0, -1));
    const { publicKey, privateKey } = Object(result) as Record<string, unknown>;
    return void setImmediate(args.at(-1) as Call, null, ...(privateKey ? [publicKey, privateKey] : [result]));
  };
}

function randomFillSync<T extends ArrayBuffer | ArrayBufferView>(target: T, offset = 0, size?: number): T {
  const width = (target as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const length = size === undefined ? target.byteLength - offset * width : size * width;
  bytesOf(target).set(callFunction('randomBytes', length) as Buffer, offset * width);
  return target;
}

function getRandomValues<T>(array: T): T {
  if (!ArrayBuffer.isView(array) || !/Int|Uint/.test(Object.prototype.toString.call(array)))
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  if (array.byteLength > 65_536)
    throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  return randomFillSync(array);
}

const subtle = bound(cryptoNames.subtle, callSubtle);
const webcrypto = { subtle, getRandomValues, randomUUID: () => callFunction('randomUUID') };
const { CryptoKey, ...nodeClasses } = classes;

export const web = { crypto: webcrypto, CryptoKey };

export const node = {
  ...bound(cryptoNames.functions, callFunction),
  ...bound(['randomBytes', 'randomInt', 'sign', 'verify'], (name, ...args) => withCallback(name)(...args)),
  ...bound(['generateKeyPair', 'hkdf', 'pbkdf2', 'scrypt'], (name, ...args) => withCallback(`${name}Sync`)(...args)),
  ...nodeClasses,
  constants: callFunction('constants'),
  getRandomValues,
  randomFillSync,
  subtle,
  webcrypto,
};
