import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import {
  CopyObjectCommand,
  DeleteObjectCommand,
  DeleteObjectsCommand,
  GetObjectCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
  type S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { backOff } from '../../core/async.ts';
import { asError, ServiceError, ignoreNamed } from '../../core/errors.ts';
import type { Blobs } from '../ports.ts';

const readTries = 10;

/** By default a copy takes the object's tags and annotations along, and each kind needs two more permissions. */
export const contentOnly = { TaggingDirective: 'REPLACE', AnnotationDirective: 'EXCLUDE' } as const;

export class S3Blobs implements Blobs {
  readonly #client: S3Client;
  readonly #bucket: string;

  constructor(client: S3Client, bucket: string) {
    this.#client = client;
    this.#bucket = bucket;
  }

  async put(key: string, content: Buffer | { file: string } | Readable): Promise<void> {
    // The SDK cannot retry a stream, so Upload splits it into parts that can be retried.
    const body = 'file' in content ? createReadStream(content.file, { highWaterMark: 1 << 20 }) : content;
    await new Upload({ client: this.#client, params: { Bucket: this.#bucket, Key: key, Body: body } }).done();
  }

  async get(key: string): Promise<Readable | undefined> {
    const body = await this.#open(key).catch(ignoreNamed('NoSuchKey'));
    return body && Readable.from(this.#readWithRetries(key, body), { objectMode: false });
  }

  async sizeOf(key: string): Promise<number | undefined> {
    const command = new HeadObjectCommand({ Bucket: this.#bucket, Key: key });
    return (await this.#client.send(command).catch(ignoreNamed('NotFound')))?.ContentLength;
  }

  async copy(from: string, to: string): Promise<void> {
    const Bucket = this.#bucket;
    await this.#client.send(
      new CopyObjectCommand({ Bucket, Key: to, CopySource: `${Bucket}/${from}`, ...contentOnly }),
    );
  }

  async delete(key: string): Promise<void> {
    await this.#client.send(new DeleteObjectCommand({ Bucket: this.#bucket, Key: key }));
  }

  async deleteFolder(folder: string): Promise<void> {
    const Bucket = this.#bucket;
    for await (const page of paginateListObjectsV2({ client: this.#client }, { Bucket, Prefix: `${folder}/` })) {
      const Objects = page.Contents?.map(({ Key }) => ({ Key })) ?? [];
      if (Objects.length === 0) continue;
      const command = new DeleteObjectsCommand({ Bucket, Delete: { Objects, Quiet: true } });
      // S3 reports a batch's failures in a successful response. Deleting those singly retries or throws.
      for (const { Key = '' } of (await this.#client.send(command)).Errors ?? []) await this.delete(Key);
    }
  }

  async #open(key: string, offset = 0): Promise<Readable> {
    const Range = offset > 0 ? `bytes=${offset}-` : undefined;
    const { Body } = await this.#client.send(new GetObjectCommand({ Bucket: this.#bucket, Key: key, Range }));
    return Body as Readable;
  }

  /** The SDK stops retrying once it has the headers. Blobs never change, so a broken read resumes at its offset. */
  async *#readWithRetries(key: string, body: Readable): AsyncGenerator<Buffer> {
    for (let offset = 0, tries = 1; ; body = await this.#open(key, offset)) {
      try {
        for await (const chunk of body as AsyncIterable<Buffer>) {
          offset += chunk.length;
          yield chunk;
        }
        return;
      } catch (cause) {
        const { name, message } = asError(cause);
        if (tries === readTries)
          throw new ServiceError(name, `A read from S3 was interrupted repeatedly: ${message}.`, true);
        await backOff(tries++);
      }
    }
  }
}
