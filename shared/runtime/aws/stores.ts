import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { systemClock } from '../../core/clock.ts';
import { defaultLeaseTimings, type Stores } from '../../engine/state/services.ts';
import { DynamoRecords } from '../../storage/aws/dynamo-records.ts';
import { S3Blobs } from '../../storage/aws/s3-blobs.ts';
import type { Blobs, Records } from '../../storage/ports.ts';
import { connect, type RetryPolicy } from './clients.ts';

export function tableRecords(retries: RetryPolicy, table: string): Records {
  return new DynamoRecords(connect(DynamoDBClient, retries), table);
}

export function bucketBlobs(retries: RetryPolicy, bucket: string): Blobs {
  return new S3Blobs(connect(S3Client, retries, { followRegionRedirects: true }), bucket);
}

/** `self` names the caller in the leases that it takes. */
export function stackStores(retries: RetryPolicy, names: { table: string; bucket: string }, self: string): Stores {
  return {
    storage: {
      records: tableRecords(retries, names.table),
      blobs: bucketBlobs(retries, names.bucket),
      clock: systemClock,
    },
    // Processes cannot see each other on AWS, so a dead holder's lease ends only by expiring.
    processes: { self, stateOf: () => 'unknown' },
    leaseTimings: defaultLeaseTimings,
    // Each picture is a write of its size, and each look a read.
    live: { frameMs: 250, inputMs: 100 },
  };
}
