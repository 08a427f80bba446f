import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { create as attachment } from 'content-disposition';
import { limits } from '../../core/limits.ts';
import type { Links } from '../../runs/service.ts';
import { connect, type RetryPolicy } from './clients.ts';

export function presignedLinks(retries: RetryPolicy, Bucket: string): Links {
  // Otherwise the SDK signs the checksum of an empty body, and S3 refuses every real one.
  const client = connect(S3Client, retries, {
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
  const { upload, download } = limits.signedUrlSeconds;
  return {
    async forUpload(Key, ContentLength) {
      const url = await getSignedUrl(client, new PutObjectCommand({ Bucket, Key, ContentLength }), {
        expiresIn: upload,
      });
      return { url, headers: {} };
    },
    forDownload(Key, name) {
      const served = { ResponseContentDisposition: attachment(name), ResponseContentType: 'application/octet-stream' };
      return getSignedUrl(client, new GetObjectCommand({ Bucket, Key, ...served }), { expiresIn: download });
    },
  };
}
