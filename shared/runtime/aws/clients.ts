// Creates AWS clients with shared timeouts, retries and one-line error messages.
import type { DynamoDBClient, DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import { backOff } from '../../core/async.ts';
import { asError, errorCode, ServiceError } from '../../core/errors.ts';

type Client = Pick<DynamoDBClient, 'middlewareStack' | 'config'>;
type RetryStrategy = Extract<DynamoDBClientConfig['retryStrategy'], { acquireInitialRetryToken: unknown }>;
type RetryToken = Awaited<ReturnType<RetryStrategy['acquireInitialRetryToken']>>;

export interface RetryPolicy {
  /** How many times one call is tried. */
  attempts: number;
}

/** A step that gives up on a call loses its browser, so the functions retry for about a minute. */
export const longRetries: RetryPolicy = { attempts: 60 };
export const shortRetries: RetryPolicy = { attempts: 8 };

export function connect<C>(Service: new (config: never) => C, { attempts }: RetryPolicy, settings: object = {}): C {
  const client = new Service({
    maxAttempts: attempts,
    retryStrategy: retryWithoutQuota(attempts),
    // The SDK's default is to wait for ever.
    requestHandler: { connectionTimeout: 5000, socketTimeout: 10_000 },
    ...settings,
  } as never);
  explainErrors(client as Client);
  return client;
}

const outOfAttempts = new WeakSet<object>();

/** The SDK's own strategy stops retrying once many calls have failed, which is when a run needs it most. */
function retryWithoutQuota(attempts: number): RetryStrategy {
  const token = (count: number): RetryToken => ({ getRetryCount: () => count, getRetryDelay: () => 0 });
  return {
    acquireInitialRetryToken: async () => token(0),
    async refreshRetryTokenForRetry(last, { errorType, error }) {
      const count = last.getRetryCount() + 1;
      if (errorType === 'CLIENT_ERROR') throw new Error('Trying again would not help.');
      if (count >= attempts) {
        if (error) outOfAttempts.add(error);
        throw new Error('No attempt is left.');
      }
      await backOff(count);
      return token(count);
    },
    recordSuccess: () => undefined,
  };
}

function explainErrors(client: Client): void {
  client.middlewareStack.add(
    (next, { commandName = '' }) =>
      (request) =>
        next(request).catch((thrown: unknown) => {
          const cause = asError(thrown);
          const call = `${client.config.serviceId} ${commandName.replace(/Command$/, '')}`;
          const isTransient = outOfAttempts.has(cause);
          throw new ServiceError(cause.name, explain(call, cause, isTransient), isTransient, { cause });
        }),
    { step: 'initialize', priority: 'high' },
  );
}

const signIn = 'Sign in with "aws sso login" or "aws configure", or choose a profile with AWS_PROFILE.';

function explain(call: string, error: Error & { $metadata?: { httpStatusCode?: number } }, transient: boolean): string {
  const { name } = error;
  const reason = (error.message || (errorCode(error) ?? name)).replace(/\s+/g, ' ').replace(/\.? ?$/, '.');
  if (reason === 'Region is missing.') return 'No AWS region is set. Set AWS_REGION to the region of the stack.';
  if (/^(Credentials|Token)ProviderError$/.test(name))
    return `There are no usable AWS credentials: ${reason} ${signIn}`;
  if (/^(ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidAccessKeyId|SignatureDoesNotMatch)/.test(name)) {
    return `AWS does not accept your credentials: ${reason} ${signIn}`;
  }
  if (name.startsWith('AccessDenied') || error.$metadata?.httpStatusCode === 403) {
    const remedy = /\bkms\b/i.test(reason)
      ? 'Grant that caller the use of the KMS key.'
      : 'To use a stack, you need the policy in its OperatorPolicy output.';
    return `AWS denied the call ${call}: ${reason} ${remedy}`;
  }
  return `The AWS call ${call} failed: ${reason}${transient ? ' Check the network, and try again.' : ''}`;
}
