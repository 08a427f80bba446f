// Reads an HTTP request as a call to AWS, and writes a refusal as its service would.
import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';

export async function readCall(request) {
  const { method, url, headers } = request;
  const bytes = await buffer(request);
  const { pathname, searchParams } = new URL(`http://front${url}`);
  const credential =
    searchParams.get('X-Amz-Credential') ?? /Credential=([^,]+)/.exec(headers.authorization ?? '')?.[1];
  const [caller, , , service] = credential?.split('/') ?? [];
  const call = { method, url, headers, bytes, caller, service };
  if (headers['x-amz-target'])
    return { ...call, action: headers['x-amz-target'].split('.')[1], input: JSON.parse(bytes) };
  const path = decodeURIComponent(pathname).split('/').slice(1);
  if (service === 's3') return { ...call, ...s3Call(method, path, searchParams, bytes) };
  if (service === 'lambda') return { ...call, ...lambdaCall(method, path) };
  const { Action, ...input } = Object.fromEntries(new URLSearchParams(bytes.toString()));
  return { ...call, action: Action, input };
}

/** Named after the permission that it needs. */
function s3Call(method, [bucket, ...path], query, bytes) {
  const key = path.join('/');
  if (query.has('delete')) {
    const keys = [...bytes.toString().matchAll(/<Key>(.*?)<\/Key>/g)].map(([, found]) => found);
    return { action: 'DeleteObject', input: { bucket, keys } };
  }
  if (!key) return { action: query.has('list-type') ? 'ListBucket' : `${method} on a bucket`, input: { bucket } };
  const deletion = query.has('uploadId') ? 'AbortMultipartUpload' : 'DeleteObject';
  const action = { GET: 'GetObject', HEAD: 'GetObject', PUT: 'PutObject', POST: 'PutObject', DELETE: deletion }[method];
  return { action, input: { bucket, keys: [key] } };
}

function lambdaCall(method, [, kind, name, part]) {
  if (part === 'invocations') return { action: 'InvokeFunction', input: { name } };
  return { action: kind === 'account-settings' ? 'GetAccountSettings' : `${method} on ${kind}`, input: {} };
}

export function jsonReply(value, status = 200, headers = {}) {
  const always = { 'content-type': 'application/json', 'x-amzn-requestid': randomUUID() };
  return { status, headers: { ...always, ...headers }, body: JSON.stringify(value) };
}

export function refusal({ service }, status, code, message) {
  const error = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  const xml = { s3: error, cloudformation: `<ErrorResponse>${error}</ErrorResponse>` }[service];
  if (xml) return { status, headers: { 'content-type': 'text/xml' }, body: xml };
  return jsonReply({ __type: code, message }, status, { 'x-amzn-errortype': code });
}
