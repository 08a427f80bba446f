// The arguments and results of crypto calls, as JSON. Keys, hashes and ciphers stay in the child, and cross as handles.

export interface Handle {
  id: number;
  kind: 'CryptoKey' | 'KeyObject' | 'Hash' | 'Hmac' | 'Sign' | 'Verify' | 'Cipheriv' | 'Decipheriv';
  /** What a key says about itself, such as its type. */
  fields?: Packed;
}

export type Packed =
  | ['plain', (string | number | boolean | null)?]
  | ['bigint' | 'Buffer' | 'ArrayBuffer', string]
  | ['list', Packed[]]
  | ['record', [string, Packed][]]
  | ['handle', Handle];

export function pack(value: unknown, handleOf: (object: object) => Handle | undefined): Packed {
  if (value === undefined) return ['plain'];
  if (typeof value === 'bigint') return ['bigint', String(value)];
  if (typeof value !== 'object' || value === null) return ['plain', value as string];
  if (value instanceof ArrayBuffer) return ['ArrayBuffer', Buffer.from(value).toString('base64')];
  if (ArrayBuffer.isView(value))
    return ['Buffer', Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64')];
  if (Array.isArray(value)) return ['list', value.map((item) => pack(item, handleOf))];
  const handle = handleOf(value);
  if (handle) return ['handle', handle];
  return ['record', Object.entries(value).map(([key, item]) => [key, pack(item, handleOf)])];
}

export function unpack([tag, content]: Packed, objectOf: (handle: Handle) => unknown): unknown {
  switch (tag) {
    case 'plain':
      return content;
    case 'bigint':
      return BigInt(content);
    case 'Buffer':
      return Buffer.from(content, 'base64');
    case 'ArrayBuffer':
      return new Uint8Array(Buffer.from(content, 'base64')).buffer;
    case 'list':
      return content.map((item) => unpack(item, objectOf));
    case 'record':
      return Object.fromEntries(content.map(([key, item]) => [key, unpack(item, objectOf)]));
    case 'handle':
      return objectOf(content);
  }
}

const words = (text: string): string[] => text.split(' ');

/** All that a script can call. The child refuses every other name. */
export const cryptoNames = {
  functions: words(
    'createCipheriv createDecipheriv createHash createHmac createPrivateKey createPublicKey createSecretKey createSign ' +
      'createVerify generateKeyPairSync getCiphers getHashes hash hkdfSync pbkdf2Sync privateDecrypt publicEncrypt ' +
      'randomBytes randomInt randomUUID scryptSync sign timingSafeEqual verify',
  ),
  subtle: words(
    'decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey',
  ),
  methods: {
    CryptoKey: [],
    KeyObject: words('equals export'),
    Hash: words('copy digest update'),
    Hmac: words('digest update'),
    Sign: words('sign update'),
    Verify: words('update verify'),
    Cipheriv: words('final getAuthTag setAAD setAutoPadding update'),
    Decipheriv: words('final setAAD setAuthTag setAutoPadding update'),
  } satisfies Record<Handle['kind'], string[]>,
};
