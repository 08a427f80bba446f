import { setTimeout as sleep } from 'node:timers/promises';
import { SQS } from '@aws-sdk/client-sqs';
import { jsonReply, refusal } from './calls.ts';
import { account, region } from './environment.ts';
import { Worker } from './worker.ts';

const retryDelaysMs = [60_000, 120_000];

/** Lambda's invocations, in an account that is as new as they come. */
export class Lambda {
  slots = 10;
  workers = [];
  /** The most invocations of each function that ran at once, and how many were turned away. */
  seen = { mostAtOnce: {}, throttled: 0 };
  /** A test can give an invocation a shorter life. */
  timeoutMsOf = (config) => config.Timeout * 1000;
  #busy = new Set();
  #functions = [];
  #deadLetters = new Map();
  #stopped = new AbortController();
  #place;
  #clock;

  /** `clock` times the retries of events. */
  constructor(place, clock) {
    this.#place = place;
    this.#clock = clock;
  }

  get hasASlot() {
    return this.#busy.size < this.slots;
  }

  deploy({ functions, resources }) {
    this.#functions = functions;
    const declared = resources.filter(({ Type }) => Type === 'AWS::Lambda::Function');
    this.#deadLetters = new Map(declared.map(({ Id, Properties }) => [Id, Properties.DeadLetterConfig?.TargetArn]));
  }

  /** Resolves with `{ failed, payload }`. */
  async invoke(name, event) {
    const config = this.#functions.find(({ FunctionName }) => FunctionName === name);
    const isWarm = (worker) => !this.#busy.has(worker) && JSON.stringify(worker.config) === JSON.stringify(config);
    this.workers = this.workers.filter(({ isDead }) => !isDead);
    const warm = this.workers.find(isWarm);
    const worker = warm ?? new Worker(config);
    this.#busy.add(worker);
    const atOnce = [...this.#busy].filter((other) => other.config.FunctionName === name).length;
    this.seen.mostAtOnce[name] = Math.max(atOnce, this.seen.mostAtOnce[name] ?? 0);
    try {
      if (!warm) {
        this.workers.push(worker);
        await worker.start(this.#place);
      }
      return await worker.invoke(event, this.timeoutMsOf(config, event));
    } finally {
      this.#busy.delete(worker);
    }
  }

  /** Queues an event. One that fails is tried twice more, and then is a dead letter. Resolves after the first try. */
  async invokeLater(name, event, delaysMs = retryDelaysMs) {
    const { signal } = this.#stopped;
    while (!this.hasASlot) await sleep(200, undefined, { ref: false });
    const outcome = await this.invoke(name, event);
    if (!outcome.failed || signal.aborted) return outcome;
    const [delayMs, ...later] = delaysMs;
    if (delayMs === undefined) await this.#sendDeadLetter(name, event);
    else void this.#clock.sleep(delayMs, signal).then(() => signal.aborted || this.invokeLater(name, event, later));
    return outcome;
  }

  /** Undefined for a call that is moto's to answer. */
  async answer(call) {
    const { action, input, headers, bytes } = call;
    if (action === 'GetAccountSettings') {
      return jsonReply({
        AccountLimit: { ConcurrentExecutions: this.slots, UnreservedConcurrentExecutions: this.slots },
      });
    }
    if (action !== 'InvokeFunction') return undefined;
    if (!this.#functions.some(({ FunctionName }) => FunctionName === input.name)) {
      return refusal(call, 404, 'ResourceNotFoundException', `Function not found: ${input.name}`);
    }
    if (headers['x-amz-invocation-type'] === 'Event') {
      void this.invokeLater(input.name, JSON.parse(bytes));
      return jsonReply(undefined, 202);
    }
    if (!this.hasASlot) {
      this.seen.throttled++;
      return refusal(call, 429, 'TooManyRequestsException', 'Rate Exceeded.');
    }
    const { failed, payload } = await this.invoke(input.name, JSON.parse(bytes));
    return jsonReply(payload, 200, failed ? { 'x-amz-function-error': 'Unhandled' } : {});
  }

  stop() {
    this.slots = 0;
    this.#stopped.abort();
    for (const worker of this.workers) worker.kill();
  }

  /** Lambda sends it with the function's own role. A refusal is among the cloud's denied calls. */
  async #sendDeadLetter(name, event) {
    const [{ url }, queue] = [this.#place, this.#deadLetters.get(name)];
    if (!queue) return;
    const { Role } = this.#functions.find(({ FunctionName }) => FunctionName === name);
    const credentials = { accessKeyId: Role.split('/').at(-1), secretAccessKey: 'offline' };
    const sqs = new SQS({ endpoint: url, region, credentials, useQueueUrlAsEndpoint: false });
    const QueueUrl = `${url}/${account}/${queue.split(':').at(-1)}`;
    await sqs.sendMessage({ QueueUrl, MessageBody: JSON.stringify(event) }).catch(() => undefined);
  }
}
