import { Logger } from '@aws-lambda-powertools/logger';
import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import middy, { type MiddyfiedHandler } from '@middy/core';
import type { Context } from 'aws-lambda';
import { setting } from '../shared/runtime/aws/function-settings.ts';

export const logger = new Logger({ serviceName: setting('stack') });
const metrics = new Metrics({ namespace: 'Stepwright', serviceName: setting('stack') });

/** Publishes immediately, because a runner lives for minutes and may be killed. */
export function publishMetrics(
  counts: Record<string, number>,
  durations: Record<string, number>,
  metadata: object,
): void {
  for (const [name, count] of Object.entries(counts)) metrics.addMetric(name, MetricUnit.Count, count);
  for (const [name, ms] of Object.entries(durations)) metrics.addMetric(name, MetricUnit.Milliseconds, ms);
  for (const [name, value] of Object.entries(metadata)) metrics.addMetadata(name, String(value));
  metrics.publishStoredMetrics();
}

/** Makes a handler log JSON with the request id. Events are not logged, because they hold task tokens. */
export function withLogging<Event, Result>(
  handler: (event: Event, context: Context) => Promise<Result>,
): MiddyfiedHandler<Event, Result> {
  return middy<Event, Result>({ timeoutEarlyInMillis: 0 })
    .use(injectLambdaContext(logger, { resetKeys: true, logEvent: false }))
    .onError(({ error }) => logger.error('The invocation failed.', { error }))
    .handler(handler);
}
