// The web platform's globals and node:crypto, beside Node's own.
export const webCases = {
  'node:crypto': async ({ code }) => {
    const crypto = require('node:crypto');
    const [key, iv] = [crypto.scryptSync('pw', 'salt', 32, { N: 1024 }), Buffer.alloc(12, 1)];
    const cipher = crypto.createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from('a'));
    const secret = cipher.update('Zoë pays', 'utf8', 'hex') + cipher.final('hex');
    const open = (tag) => {
      const decipher = crypto.createDecipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from('a')).setAuthTag(tag);
      return Buffer.concat([decipher.update(secret, 'hex'), decipher.final()]).toString();
    };
    const pair = crypto.generateKeyPairSync('rsa', { modulusLength: 1024 });
    const pem = pair.privateKey.export({ type: 'pkcs8', format: 'pem' });
    const signature = crypto.createSign('RSA-SHA256').update('claim').sign(pem, 'base64');
    const padded = { key: pair.publicKey, padding: crypto.constants.RSA_PKCS1_OAEP_PADDING };
    const hash = crypto.createHash('md5').update('a');
    return [
      [secret, open(cipher.getAuthTag()), code(() => open(Buffer.alloc(16)))],
      [hash.copy().update('b').digest('hex'), hash.digest().toString('base64'), crypto.hash('sha1', 'Zoë')],
      crypto.createHash('sha256').update(Buffer.alloc(3_200_000, 'ab')).digest('hex'),
      crypto
        .createHmac('sha512', crypto.createSecretKey(key))
        .update(new Uint16Array([1, 2]))
        .digest('base64url'),
      await new Promise((done) => crypto.pbkdf2('a', 'b', 10, 8, 'sha256', (_error, bytes) => done([...bytes]))),
      [...new Uint8Array(crypto.hkdfSync('sha256', 'a', 'b', 'c', 4))],
      ['claim', 'other'].map((text) =>
        crypto.createVerify('RSA-SHA256').update(text).verify(crypto.createPublicKey(pem), signature, 'base64'),
      ),
      crypto.privateDecrypt(pem, crypto.publicEncrypt(padded, Buffer.from('pin'))).toString(),
      [pair.publicKey instanceof crypto.KeyObject, pair.publicKey.type, pair.publicKey.asymmetricKeyType],
      [crypto.randomBytes(70_000).length, crypto.randomInt(5, 6), crypto.timingSafeEqual(key, key)],
      [...crypto.randomFillSync(new Uint32Array(6), 2, 2)].map(Boolean),
      [() => crypto.createHash('none'), () => crypto.timingSafeEqual(key, iv), () => hash.update(5)].map(
        (work) => code(work) === 'no error',
      ),
    ];
  },
  'the global crypto': async ({ code }) => {
    const { subtle } = crypto;
    const [data, hex] = [new TextEncoder().encode('Zoë'), (bytes) => Buffer.from(bytes).toString('hex')];
    const password = await subtle.importKey('raw', data, 'PBKDF2', false, ['deriveKey']);
    const derivation = { name: 'PBKDF2', salt: data, iterations: 10, hash: 'SHA-256' };
    const key = await subtle.deriveKey(derivation, password, { name: 'AES-GCM', length: 128 }, false, ['encrypt']);
    const pair = await subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign', 'verify']);
    const ecdsa = { name: 'ECDSA', hash: 'SHA-256' };
    const refusal = (promise) => promise.then(String, (error) => [error instanceof DOMException, error.name]);
    return [
      (await Promise.all(['SHA-1', 'SHA-256'].map((name) => subtle.digest(name, data.buffer)))).map(hex),
      hex(await subtle.encrypt({ name: 'AES-GCM', iv: new Uint8Array(12) }, key, data)),
      [key instanceof CryptoKey, key.type, key.algorithm.length, key.extractable, key.usages],
      await subtle.verify(ecdsa, pair.publicKey, await subtle.sign(ecdsa, pair.privateKey, data), data),
      (await subtle.exportKey('jwk', pair.publicKey)).crv,
      await refusal(subtle.digest('MD5', data)),
      await refusal(subtle.exportKey('raw', key)),
      new Set([1, 2].flatMap(() => [crypto.randomUUID(), hex(crypto.getRandomValues(new Uint8Array(16)))])).size,
      [new Uint8Array(65_537), new Float32Array(1)].map(
        (array) => code(() => crypto.getRandomValues(array)) !== 'no error',
      ),
    ];
  },
  'Blob, streams and their relatives': async () => {
    const file = new File(['Zo', new Blob([Buffer.from('ë😀')])], 'a.txt', { type: 'text/plain', lastModified: 5 });
    const zipped = await new Response(file.stream().pipeThrough(new CompressionStream('gzip'))).blob();
    const unzip = (blob) => blob.stream().pipeThrough(new DecompressionStream('gzip'));
    const halves = ReadableStream.from(['a\ud83d', '\ude00']).pipeThrough(new TextEncoderStream());
    const [target, heard] = [new EventTarget(), []];
    target.addEventListener('paid', ({ detail }) => heard.push(detail), { once: true });
    for (const detail of [1, 2]) target.dispatchEvent(new CustomEvent('paid', { detail }));
    const bytes = new Uint8Array([1, 2]);
    const copy = structuredClone({ bytes, map: new Map([[1, new Set([2])]]) }, { transfer: [bytes.buffer] });
    return [
      [file.name, file.size, file.type, file.lastModified, file instanceof Blob, [...(await file.slice(1, 3).bytes())]],
      (await Array.fromAsync(unzip(zipped).pipeThrough(new TextDecoderStream()))).join(''),
      await new Response(unzip(zipped.slice(0, 12))).text().catch(() => 'cut short'),
      await new Response(halves).text(),
      [heard, new Headers({ A: 'b' }).get('a'), AbortSignal.any([AbortSignal.abort('Why')]).reason],
      [[...copy.bytes], bytes.length, copy.map instanceof Map, copy.map.constructor === Map, [...copy.map.get(1)]],
      [3, 4, 7, 9].map((size) => new TextEncoder().encodeInto('Zoë😀', new Uint8Array(size))),
    ];
  },
  'page.request with a FormData': async ({ page, site }) => {
    const form = new FormData();
    form.append('tag', 'a');
    form.append('tag', 'b');
    form.append('scan', new File(['Zoë'], 'scan.txt', { type: 'text/plain' }));
    const response = await page.request.post(`${site}/echo`, { multipart: form });
    return (await response.text()).match(/tag|scan\.txt|text\/plain|Zoë/g);
  },
};
