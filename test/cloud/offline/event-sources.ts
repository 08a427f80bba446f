// What AWS puts on the default event bus by itself, and what callers put there.

export function executionEvent(detail) {
  const resources = [detail.executionArn];
  return { source: 'aws.states', 'detail-type': 'Step Functions Execution Status Change', resources, detail };
}

export class EventSources {
  #moto;
  #notifying = new Set();

  constructor(moto) {
    this.#moto = moto;
  }

  /** moto ignores a template's notifications, so they are read from it here. */
  deploy({ resources }) {
    for (const { Id, Properties } of resources.filter(({ Type }) => Type === 'AWS::S3::Bucket'))
      this.#note(Id, Properties.NotificationConfiguration?.EventBridgeConfiguration?.EventBridgeEnabled);
  }

  /** The events that a call has caused, given moto's reply to it. */
  async eventsOf(call, reply) {
    const { service, action, method, input, url, bytes } = call;
    if (reply.status !== 200) return [];
    if (action === 'PutEvents') return entriesOf(input.Entries, JSON.parse(reply.body).Entries);
    if (service !== 's3') return [];
    const query = new URLSearchParams(url.split('?')[1]);
    if (method === 'PUT' && query.has('notification'))
      this.#note(input.bucket, bytes.includes('<EventBridgeConfiguration'));
    const isWhole = method === 'PUT' ? !query.has('uploadId') : query.has('uploadId');
    return action === 'PutObject' && isWhole && this.#notifying.has(input.bucket) ? this.#objectCreated(call) : [];
  }

  #note(bucket, isNotifying) {
    this.#notifying[isNotifying ? 'add' : 'delete'](bucket);
  }

  async #objectCreated({ method, url, headers: { host, authorization = '', 'x-amz-copy-source': copied }, input }) {
    const head = { method: 'HEAD', url: url.split('?')[0], headers: { host, authorization }, bytes: Buffer.alloc(0) };
    const { status, headers } = await this.#moto.answer(head);
    if (status !== 200) return [];
    const key = new URLSearchParams({ key: input.keys[0] }).toString().slice('key='.length).replaceAll('%2F', '/');
    const [size, etag] = [Number(headers['content-length']), headers.etag.replaceAll('"', '')];
    const detail = {
      version: '0',
      bucket: { name: input.bucket },
      object: { key, size, etag, sequencer: Date.now().toString(16).toUpperCase() },
      reason: method === 'POST' ? 'CompleteMultipartUpload' : copied ? 'CopyObject' : 'PutObject',
    };
    return [{ source: 'aws.s3', 'detail-type': 'Object Created', resources: [`arn:aws:s3:::${input.bucket}`], detail }];
  }
}

function entriesOf(entries, results) {
  return entries.flatMap(({ Source, DetailType, Detail, Resources = [], EventBusName = 'default' }, index) => {
    const { EventId: id, ErrorCode } = results[index];
    if (ErrorCode || EventBusName !== 'default') return [];
    return { id, source: Source, 'detail-type': DetailType, resources: Resources, detail: JSON.parse(Detail) };
  });
}
