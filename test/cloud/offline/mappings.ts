import { SQS } from '@aws-sdk/client-sqs';
import { Serial } from '../../../shared/core/async.ts';
import { account, region } from './environment.ts';

/** Feeds functions from their queues, as their event source mappings say, and with each function's own permissions. */
export class Mappings {
  #url;
  #lambda;
  #feeds = new Map();
  #turns = new Serial();
  #timer = setInterval(() => this.#turns.isIdle && this.look(), 1000);

  constructor(url, lambda) {
    this.#url = url;
    this.#lambda = lambda;
  }

  deploy({ mappings, functions }) {
    const feeds = mappings.map(({ UUID, EventSourceArn, FunctionArn, ScalingConfig }) => {
      const { FunctionName, Role } = functions.find((config) => config.FunctionArn === FunctionArn);
      const credentials = { accessKeyId: Role.split('/').at(-1), secretAccessKey: 'offline' };
      const sqs = new SQS({ endpoint: this.#url, region, credentials, useQueueUrlAsEndpoint: false });
      const QueueUrl = `${this.#url}/${account}/${EventSourceArn.split(':').at(-1)}`;
      const feed = { sqs, QueueUrl, EventSourceArn, FunctionName, most: ScalingConfig.MaximumConcurrency };
      return [UUID, Object.assign(this.#feeds.get(UUID) ?? { running: 0 }, feed)];
    });
    this.#feeds = new Map(feeds);
  }

  /** What fails here is tried again at the next look. */
  look() {
    for (const feed of this.#feeds.values()) this.#turns.run(() => this.#drain(feed)).catch(() => undefined);
  }

  stop() {
    clearInterval(this.#timer);
    this.#feeds.clear();
  }

  async #drain(feed) {
    const { sqs, QueueUrl } = feed;
    while (feed.running < feed.most && this.#lambda.hasASlot) {
      const [message] = (await sqs.receiveMessage({ QueueUrl })).Messages ?? [];
      if (!message) return;
      const { ReceiptHandle } = message;
      while (!this.#lambda.hasASlot && this.#feeds.size > 0) await new Promise((resolve) => setTimeout(resolve, 20));
      if (this.#feeds.size === 0) return;
      feed.running++;
      // After a failure the message stays in the queue, and comes back when its visibility timeout is over.
      this.#lambda
        .invoke(feed.FunctionName, eventOf(feed, message))
        .then(({ failed }) => failed || sqs.deleteMessage({ QueueUrl, ReceiptHandle }))
        .catch(() => undefined)
        .finally(() => {
          feed.running--;
          this.look();
        });
    }
  }
}

function eventOf({ EventSourceArn }, { MessageId, ReceiptHandle, Body }) {
  const source = { eventSource: 'aws:sqs', eventSourceARN: EventSourceArn, awsRegion: region };
  return { Records: [{ messageId: MessageId, receiptHandle: ReceiptHandle, body: Body, ...source }] };
}
