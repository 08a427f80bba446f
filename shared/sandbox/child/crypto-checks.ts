// Refuses a crypto call that would give a wrong result, or hold the child while it cannot watch its own memory.
import { formatBytes, formatCount, limits, MB } from '../../core/limits.ts';
import { holdsPlaceholder, placeholderPrefix } from '../../credentials/placeholder.ts';

type Options = Partial<Record<string, unknown>>;

const keyTypes = ['rsa', 'rsa-pss', 'ec', 'ed25519', 'ed448', 'x25519', 'x448'];
// Node has further algorithms, such as Argon2, whose cost nothing here bounds.
const subtleAlgorithms =
  /^(SHA-(1|256|384|512)|HMAC|HKDF|PBKDF2|AES-(CBC|CTR|GCM|KW)|RSASSA-PKCS1-v1_5|RSA-(PSS|OAEP)|ECDSA|ECDH|(Ed|X)25519)$/i;
/** Where each of `subtle`'s methods takes algorithms. The others take one first. */
const algorithmPlaces: Partial<Record<string, number[]>> = {
  deriveKey: [0, 2],
  exportKey: [],
  importKey: [2],
  unwrapKey: [3, 4],
  wrapKey: [3],
};

export function checkCall(name: string, args: unknown[]): void {
  refuseCredentials(args);
  for (const options of args) checkOptions(Object(options) as Options);
  if (name === 'randomBytes') checkOutput(args[0]);
  else if (name === 'hkdfSync') checkOutput(args[4]);
  else if (name === 'pbkdf2Sync') checkDerivation(args[2], args[3]);
  else if (name === 'scryptSync') checkScrypt(args[2], Object(args[3]) as Options);
  else if (name === 'generateKeyPairSync' && !keyTypes.includes(args[0] as string))
    throw new TypeError(`The type of a key pair must be one of: ${keyTypes.join(', ')}.`);
}

export function checkSubtleCall(name: string, args: unknown[]): void {
  refuseCredentials(args);
  for (const place of algorithmPlaces[name] ?? [0]) {
    const given = args[place];
    const algorithm = (typeof given === 'string' ? { name: given } : Object(given)) as Options;
    if (!subtleAlgorithms.test(String(algorithm.name)))
      throw new DOMException(`The sandbox has no algorithm ${String(algorithm.name)}.`, 'NotSupportedError');
    checkOptions(algorithm);
    checkOutput(Number(algorithm.length) / 8);
  }
  if (name !== 'deriveBits' && name !== 'deriveKey') return;
  // An HMAC key has at most 1,024 bits, unless its length is given.
  const bits = name === 'deriveBits' ? args[2] : ((Object(args[2]) as Options).length ?? 1024);
  checkDerivation((Object(args[0]) as Options).iterations, Number(bits) / 8);
}

/** A script holds only a placeholder for a credential, and a hash of that would look like a right result. */
function refuseCredentials(value: unknown): void {
  if (value instanceof ArrayBuffer) refuseCredentials(Buffer.from(value));
  else if (Buffer.isBuffer(value)) refuseCredentials(value.includes(placeholderPrefix) && value.toString('latin1'));
  else if (typeof value === 'object' && value !== null) Object.values(value).forEach(refuseCredentials);
  else if (typeof value === 'string' && holdsPlaceholder(value))
    throw new TypeError(
      "crypto cannot use a credential, because a script holds only its token. To sign with one, use hmac from 'system/credentials'.",
    );
}

function checkOptions({ outputLength, modulusLength }: Options): void {
  checkOutput(outputLength);
  if (Number(modulusLength) > limits.rsaKeyBits)
    throw new RangeError(`A new RSA key can have at most ${formatCount(limits.rsaKeyBits)} bits.`);
}

function checkOutput(bytes: unknown): void {
  if (Number(bytes) > limits.cryptoOutputBytes)
    throw new RangeError(`One call can make at most ${formatBytes(limits.cryptoOutputBytes)}. Ask for fewer bytes.`);
}

/** The work grows with the length of the key, too. */
function checkDerivation(rounds: unknown, bytes: unknown): void {
  checkOutput(bytes);
  checkRounds(Number(rounds) * Math.max(1, Math.ceil(Number(bytes) / 32)));
}

function checkScrypt(bytes: unknown, options: Options): void {
  checkOutput(bytes);
  // Node has two names for each, and takes 0 for the default.
  const factor = (short: string, long: string, usual: number): number =>
    Number(options[short]) || Number(options[long]) || usual;
  checkRounds(factor('N', 'cost', 16384) * factor('r', 'blockSize', 8) * factor('p', 'parallelization', 1));
  options.maxmem = Math.min(Number(options.maxmem) || 32 * MB, limits.scriptMemoryBytes / 2);
}

function checkRounds(rounds: number): void {
  if (rounds > limits.cryptoRounds)
    throw new RangeError(`Deriving this key takes over ${formatCount(limits.cryptoRounds)} rounds. Use fewer.`);
}
