import {
  CopyObjectCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
  S3Client,
  type _Object,
} from '@aws-sdk/client-s3';
import { ignoreNamed } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { Objects } from '../../runs/service.ts';
import { contentOnly } from '../../storage/aws/s3-blobs.ts';
import type { Upload } from '../../storage/files.ts';
import type { BucketPrefix } from '../../workflow/triggers/read.ts';
import { connect, type RetryPolicy } from './clients.ts';

export class S3Objects implements Objects {
  readonly #client: S3Client;
  readonly #ownBucket: string;

  constructor(retries: RetryPolicy, ownBucket: string) {
    this.#client = connect(S3Client, retries, { followRegionRedirects: true });
    this.#ownBucket = ownBucket;
  }

  async find(Bucket = this.#ownBucket, Key: string, etag: string | undefined): Promise<Upload | undefined> {
    const head = await this.#client.send(new HeadObjectCommand({ Bucket, Key })).catch(ignoreNamed('NotFound'));
    if (!head || (etag !== undefined && head.ETag?.replaceAll('"', '') !== etag.replaceAll('"', ''))) return undefined;
    return this.#uploadOf(Bucket, { ...head, Key, Size: head.ContentLength }, Key);
  }

  async list({ bucket: Bucket = this.#ownBucket, prefix: Prefix }: BucketPrefix): Promise<Upload[]> {
    const uploads: Upload[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.#client }, { Bucket, Prefix })) {
      const files = Contents.filter(({ Key }) => !Key?.endsWith('/'));
      uploads.push(
        ...files.map((object) => this.#uploadOf(Bucket, object, object.Key?.slice(Prefix.lastIndexOf('/') + 1) ?? '')),
      );
      // One upload over the limit is enough for the run to be rejected.
      if (uploads.length > limits.folderEntries) break;
    }
    return uploads;
  }

  #uploadOf(bucket: string, { Key = '', Size = 0, ETag, LastModified }: _Object, name: string): Upload {
    const CopySource = `${bucket}/${Key.split('/').map(encodeURIComponent).join('/')}`;
    const copyTo = async (key: string): Promise<void> => {
      await this.#client.send(
        new CopyObjectCommand({
          Bucket: this.#ownBucket,
          Key: key,
          CopySource,
          CopySourceIfMatch: ETag,
          ...contentOnly,
        }),
      );
    };
    return { name, size: Size, modified: LastModified?.getTime() ?? 0, copyTo };
  }
}
