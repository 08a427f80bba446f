// Converts between API Gateway's payload format 2.0 and the standard Request and Response.
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';

export function requestOf(event: APIGatewayProxyEventV2): Request {
  const { rawPath, rawQueryString, headers, body, isBase64Encoded, requestContext } = event;
  // `rawPath` arrives decoded despite its name, and the router decodes it again, so it is encoded here.
  const pathname = rawPath.toWellFormed().split('/').map(encodeURIComponent).join('/');
  const url = Object.assign(new URL('https://api.invalid'), { pathname, search: rawQueryString });
  const { method } = requestContext.http;
  // The router reads only these headers, and others could hold characters that `Headers` rejects.
  const kept = ['authorization', 'idempotency-key'].flatMap((name): [string, string][] => {
    const value = headers[name];
    return value === undefined ? [] : [[name, Buffer.from(value).toString('latin1')]];
  });
  const content =
    body && !['GET', 'HEAD'].includes(method) ? Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8') : undefined;
  return new Request(url, { method, headers: kept, body: content });
}

export async function resultOf(response: Response): Promise<APIGatewayProxyStructuredResultV2> {
  return { statusCode: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
}
