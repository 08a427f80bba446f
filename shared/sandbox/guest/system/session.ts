import type { SessionValue } from '../../../storage/session.ts';
import { call } from '../host.ts';
import { describeType, toText } from './arguments.ts';

const keyOf = (key: unknown): string => toText(key, "A session's key");
const getSessionValue = (key: unknown): SessionValue | undefined => call({ op: 'session.get', key: keyOf(key) });

function isSimple(value: unknown): value is SessionValue {
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}

export const session = {
  getSessionValue,
  hasSessionKey: (key: unknown): boolean => getSessionValue(key) !== undefined,
  setSessionValue(key: unknown, value: unknown): void {
    if (!isSimple(value)) {
      const remedy = 'The session holds text, finite numbers, booleans and null. Use JSON.stringify for more.';
      throw new TypeError(`The value for "${keyOf(key)}" is ${describeType(value)}. ${remedy}`);
    }
    call({ op: 'session.set', key: keyOf(key), value });
  },
  deleteSessionValue: (key: unknown): void => void call({ op: 'session.set', key: keyOf(key) }),
  getSessionSize: (): number => call({ op: 'session.size' }),
  clearSessionStorage: (): void => void call({ op: 'session.clear' }),
};
