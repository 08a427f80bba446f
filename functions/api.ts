import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { createApi } from '../shared/api/router.ts';
import { shortRetries } from '../shared/runtime/aws/clients.ts';
import { requestOf, resultOf } from '../shared/runtime/aws/gateway.ts';
import { presignedLinks } from '../shared/runtime/aws/links.ts';
import { ApiKeys } from '../shared/storage/api-keys.ts';
import { logger, withLogging } from './observability.ts';
import { stack } from './own-stack.ts';

const keys = new ApiKeys(stack.stores.storage);
const links = presignedLinks(shortRetries, stack.deployment.bucket);
const api = createApi({
  service: stack,
  linksFor: () => links,
  callerOf: (key) => keys.find(key),
  onError: (error) => logger.error('A request failed.', { error }),
});

export const handler = withLogging(async (event: APIGatewayProxyEventV2) =>
  resultOf(await api.fetch(requestOf(event))),
);
