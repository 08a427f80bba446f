// Reads the headers of TLS records. They are not encrypted, and their lengths say enough about what a record is for.
export interface TlsRecord {
  type: number;
  length: number;
  /** Where the record starts in its chunk. It is negative if its header began in the chunk before. */
  offset: number;
}

const types = { alert: 21, handshake: 22, data: 23 };
const headerBytes = 5;
/** TLS 1.3 adds 17 bytes to what it encrypts. The ciphers of TLS 1.2 that HTTP/2 allows add 16 or 24. */
const overheads = [16, 17, 24];

/** Follows one direction of one connection. */
export class TlsRecords {
  #partialHeader: Buffer = Buffer.alloc(0);
  #bytesToSkip = 0;

  /** Returns the records whose headers end in this chunk. */
  read(chunk: Buffer): TlsRecord[] {
    const carried = this.#partialHeader.length;
    const bytes = carried > 0 ? Buffer.concat([this.#partialHeader, chunk]) : chunk;
    const records: TlsRecord[] = [];
    let at = this.#bytesToSkip;
    while (at + headerBytes <= bytes.length) {
      const length = bytes.readUInt16BE(at + 3);
      records.push({ type: bytes.readUInt8(at), length, offset: at - carried });
      at += headerBytes + length;
    }
    this.#partialHeader = bytes.subarray(at);
    this.#bytesToSkip = Math.max(at - bytes.length, 0);
    return records;
  }
}

export function startsTls(firstChunk: Buffer): boolean {
  return firstChunk[0] === types.handshake;
}

/** Chromium offers HTTP/2 in every handshake but a WebSocket's. */
export function offersHttp2(hello: Buffer): boolean {
  return hello.includes('\x02h2\x08http/1.1');
}

/** TLS 1.3 sends an alert as two bytes of data. */
export function mayBeAlert({ type, length }: TlsRecord): boolean {
  return type === types.alert || (type === types.data && length === 2 + 17);
}

/** A client of HTTP/2 acknowledges the site's settings with an empty frame, which has nine bytes. */
export function isEmptyHttp2Frame({ type, length }: TlsRecord): boolean {
  return type === types.data && overheads.includes(length - 9);
}

/** The record that ends a handshake is shorter than any request of a browser. */
export function mayBeRequest({ type, length }: TlsRecord): boolean {
  return type === types.data && length > 100;
}
