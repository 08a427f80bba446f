import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { systemClock } from '../../core/clock.ts';
import { defaultLeaseTimings, type Stores } from '../../engine/state/services.ts';
import { DynamoRecords } from '../../storage/aws/dynamo-records.ts';
import { S3Blobs } from '../../storage/aws/s3-blobs.ts';
import type { Blobs, Records } from '../../storage/ports.ts';
import { connect, type RetryPolicy } from './clients.ts';

export function tableRecords(connection: RetryPolicy, table: string): Records {
  return new DynamoRecords(connect(DynamoDBClient, connection), table);
}

export function bucketBlobs(connection: RetryPolicy, bucket: string): Blobs {
  return new S3Blobs(connect(S3Client, connection, { followRegionRedirects: true }), bucket);
}

/** `self` names the caller in the leases that it takes. */
export function stackStores(connection: RetryPolicy, names: { table: string; bucket: string }, self: string): Stores {
  return {
    storage: {
      records: tableRecords(connection, names.table),
      blobs: bucketBlobs(connection, names.bucket),
      clock: systemClock,
    },
    // No process can see another here, so only time ends a dead holder's lease.
    processes: { self, stateOf: () => 'unknown' },
    leaseTimings: defaultLeaseTimings,
  };
}
