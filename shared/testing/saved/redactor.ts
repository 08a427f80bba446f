// Replaces each secret with a stand-in, the same one everywhere. A replay then uses the stand-ins as its credentials.
import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { mapText } from '../../core/json.ts';
import type { Credential } from '../../credentials/credential.ts';
import { Masker } from '../../credentials/masker.ts';
import { answerPrefix } from '../../credentials/tokens.ts';
import { readTotp } from '../../credentials/totp.ts';
import { isTooCommon, labelOf } from './labels.ts';

const shortestEncoding = 7;

export class Redactor {
  /** The label of each stand-in that has one. */
  readonly labels: Record<string, string> = {};
  readonly #standIns = new Map<string, string>();
  readonly #codes = new Map<string, string>();
  readonly #masker = new Masker();
  readonly #encoded = new Map<string, string>();
  #longestFirst: [string, string][] | undefined;

  /** Returns the credential for a replay. Its origins are not redacted yet. */
  addCredential(key: string, { value, plain, totp, origins }: Credential): Credential {
    if (totp) {
      // A replay has one fixed code, and so never waits for the next.
      const code = this.#codes.get(key) ?? this.#ofShape('0'.repeat(readTotp(value).digits), key);
      this.#codes.set(key, code);
    }
    const isKept = plain && isTooCommon(value);
    return { value: isKept ? value : this.addKeyed(value, key), plain, origins: origins?.length ? origins : undefined };
  }

  /** For a value that a run knows by a key: a credential, a one-time code, a computed value or a secret answer. */
  addKeyed(value: string, key: string): string {
    const isAnswer = key.startsWith(answerPrefix);
    const name = key.replace(/:.*/, '');
    const standIn =
      this.#standIns.get(value) ??
      this.#replace(value, this.#codes.get(key) ?? (isAnswer ? this.#ofShape(value, name) : this.#like(value, name)));
    this.labels[standIn] ??= labelOf(key);
    return standIn;
  }

  /** For a value that the traffic shows to be secret, such as a cookie's. */
  add(value: string, name: string): void {
    if (!this.#standIns.has(value)) this.#replace(value, this.#like(value, name));
  }

  text(text: string): string {
    this.#longestFirst ??= [...this.#encoded].sort(([a], [b]) => b.length - a.length);
    const decoded = this.#longestFirst.reduce((done, [form, standIn]) => done.replaceAll(form, standIn), text);
    return this.#masker.mask(decoded);
  }

  json<T>(value: T): T {
    return mapText(value, (text) => this.text(text));
  }

  /** Latin-1 keeps every byte of what is not UTF-8. */
  bytes(bytes: Buffer): Buffer {
    const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
    return Buffer.from(this.text(bytes.toString(encoding)), encoding);
  }

  #replace(value: string, standIn: string): string {
    for (const each of new Set([value, value.trim()])) this.#standIns.set(each, standIn);
    this.#masker.add(value, standIn);
    this.#masker.add(Buffer.from(value).toString('latin1'), standIn);
    const replacements = encodingsOf(standIn);
    for (const [index, form] of encodingsOf(value).entries())
      if (form.length >= shortestEncoding && form !== value && !this.#encoded.has(form))
        this.#encoded.set(form, replacements[index] ?? '');
    this.#longestFirst = undefined;
    return standIn;
  }

  /** A stand-in that a page's field accepts as it did the value, and that needs no escaping. */
  #like(value: string, name: string): string {
    if (/^\d+$/.test(value)) return this.#ofShape(value, name);
    const url = /^(https?|socks5):\/\/\S+$/.test(value) ? URL.parse(value) : null;
    if (url) return this.#likeUrl(value, url, name);
    if (/^[^\s@]+@[\w-]+(\.[\w-]+)+$/.test(value)) return `${this.#word(name, 12)}@example.invalid`;
    // The length is rounded, so that the stand-in tells little and still fits the field.
    return this.#word(name, Math.min(Math.max(value.length - (value.length % 4), 4), 20));
  }

  /** Pages link to an address's path without its host, so only the parts that can be secret are replaced. */
  #likeUrl(value: string, { host, username, password, pathname, searchParams }: URL, name: string): string {
    if (!this.#standIns.has(host)) this.#replace(host, `${this.#word(name, 12)}.invalid`);
    const long = [...pathname.split('/').filter((part) => part.length >= 16), ...searchParams.values()];
    for (const part of [username, password, ...long.filter((each) => !isTooCommon(each))])
      if (part) this.add(part, name);
    return this.text(value);
  }

  #word(name: string, length: number): string {
    const readable = name.toLowerCase().replace(/[^a-z]/g, '');
    const noise = this.#noise(name).toString('hex');
    return `${readable.slice(0, Math.max(length - 6, 0))}x${noise}`.slice(0, length);
  }

  /** Other digits and letters in the same places. */
  #ofShape(value: string, name: string): string {
    const noise = this.#noise(name);
    return value.replace(/[\p{L}\p{N}]/gu, (character, at: number) => {
      const all = /\d/.test(character) ? '123456789' : /[A-Z]/.test(character) ? 'ABCDEF' : 'abcdef';
      return all.charAt((noise[at % noise.length] ?? 0) % all.length);
    });
  }

  /** It depends on no secret, so a stand-in cannot be used to test a guess. */
  #noise(name: string): Buffer {
    return hash('sha256', `${name} ${this.#standIns.size}`, 'buffer');
  }
}

/** The encodings that `Masker` does not know. The list has the same order for every value. */
function encodingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  // Inside longer base64, a value has one of three forms, and shares its first and last characters with its neighbours.
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const base64 = [bytes.toString('base64'), ...inner].flatMap((form) => [
    form,
    encodeURIComponent(form),
    form.replaceAll('/', '\\/'),
    form.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', ''),
  ]);
  const hex = [bytes.toString('hex'), ...['md5', 'sha1', 'sha256', 'sha512'].map((name) => hash(name, bytes))];
  const percent = bytes.toString('hex').replace(/../g, '%$&');
  const utf16 = Buffer.from(value, 'utf16le').toString('latin1').replace(/\0$/, '');
  const entities = Array.from(value, (character) => `&#${character.codePointAt(0)};`).join('');
  return [...base64, ...[...hex, percent].flatMap((form) => [form, form.toUpperCase()]), utf16, entities];
}
