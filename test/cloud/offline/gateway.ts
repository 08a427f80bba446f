import { randomUUID } from 'node:crypto';
import { listen } from '../../sites/server.ts';
import { account } from './environment.ts';

const payloadBytes = 6 * 1024 * 1024;

/** An HTTP API whose one route goes to a function, in payload format 2.0 and with Lambda's limit on a payload. */
export function startGateway({ lambda }, functionName) {
  return listen(async (request, response) => {
    const refuse = (status, message) => response.writeHead(status).end(JSON.stringify({ message }));
    const event = eventOf(request);
    if (JSON.stringify(event).length > payloadBytes) return refuse(413, 'Request Entity Too Large');
    if (!lambda.hasASlot) return refuse(503, 'Service Unavailable');
    const { failed, payload } = await lambda.invoke(functionName, event);
    if (failed || Buffer.byteLength(JSON.stringify(payload)) > payloadBytes)
      return refuse(500, 'Internal Server Error');
    response.writeHead(payload.statusCode, payload.headers).end(payload.body);
  });
}

function eventOf({ method, headers, url, bytes }) {
  const isBase64Encoded = bytes.length > 0 && !/^(text\/|application\/json)/.test(headers['content-type'] ?? '');
  const http = {
    method,
    path: url.pathname,
    protocol: 'HTTP/1.1',
    sourceIp: '127.0.0.1',
    userAgent: headers['user-agent'],
  };
  return {
    version: '2.0',
    routeKey: '$default',
    rawPath: url.pathname,
    rawQueryString: url.search.slice(1),
    headers,
    requestContext: {
      accountId: account,
      http,
      requestId: randomUUID(),
      routeKey: '$default',
      stage: '$default',
      timeEpoch: Date.now(),
    },
    ...(bytes.length > 0 && { body: bytes.toString(isBase64Encoded ? 'base64' : 'utf8') }),
    isBase64Encoded,
  };
}
