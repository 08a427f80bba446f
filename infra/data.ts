import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { BlockPublicAccess, Bucket, BucketEncryption, HttpMethods } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import { acknowledge } from './acknowledge.ts';

export interface DataStores {
  table: Table;
  bucket: Bucket;
}

/** The table and the bucket outlive the stack. Never change their ids, or they are replaced with empty ones. */
export function createDataStores(scope: Construct): DataStores {
  const table = new Table(scope, 'Table', {
    partitionKey: { name: 'pk', type: AttributeType.STRING },
    sortKey: { name: 'sk', type: AttributeType.STRING },
    billingMode: BillingMode.PAY_PER_REQUEST,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
  });
  const bucket = new Bucket(scope, 'Bucket', {
    encryption: BucketEncryption.S3_MANAGED,
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    // The console needs CORS, and naming its origin would create a cycle. Each request still needs a presigned URL.
    cors: [
      { allowedOrigins: ['*'], allowedMethods: [HttpMethods.GET, HttpMethods.PUT], allowedHeaders: ['content-type'] },
    ],
    lifecycleRules: [
      { abortIncompleteMultipartUploadAfter: Duration.days(1) },
      { prefix: 'incoming/', expiration: Duration.days(2) },
    ],
    removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
  });
  acknowledge(bucket, { S1: "Access logs need a second bucket. CloudTrail's data events can be turned on instead." });
  return { table, bucket };
}
