// Sends the outbox's messages. Each is delivered at least once, with a stable id, and cannot fail its run.
import { Webhook as Signer } from 'standardwebhooks';
import type { Webhook } from '../../contract/stored-run.ts';
import { inParallel } from '../../core/async.ts';
import { systemClock } from '../../core/clock.ts';
import { asError, StepwrightError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { Secrets } from '../../credentials/secrets.ts';
import type { RunServices } from '../../engine/state/services.ts';
import { sendRequest, type Request } from '../../network/http.ts';
import type { NetworkPolicy } from '../../network/policy.ts';
import { outbox, type OutboxMessage, type RunNotification } from '../../storage/outbox.ts';
import { exists } from '../../storage/table.ts';

export interface NotificationServices extends Pick<RunServices, 'storage' | 'credentialsOf'> {
  policy: NetworkPolicy;
  sendToBus?: (notification: RunNotification) => Promise<void>;
  onFailure(message: string): void;
}

const longestDelayMs = 3_600_000;

/** Makes one attempt at each message that is due. `runId` limits this to one run's messages. */
export async function sendNotifications(services: NotificationServices, runId?: string): Promise<void> {
  const [table, { clock }] = [outbox(services.storage), services.storage];
  const due = (await table.query({ prefix: runId && `${runId}#` })).filter(({ item }) => item.dueAt <= clock.now());
  await inParallel(due, async ({ sort, item }) => {
    const attempts = item.attempts + 1;
    // Moving the due time forward claims the message, and schedules a retry in case this process dies.
    const claim = { attempts, dueAt: clock.now() + 2 * limits.webhookTimeoutMs };
    if (!(await table.update(sort, { set: claim }, [exists, { field: 'dueAt', equals: item.dueAt }]))) return;
    const failure = await deliver(services, sort.slice(sort.indexOf('#') + 1), item).then(() => undefined, asError);
    const willRetry = failure && clock.now() < item.createdAt + limits.webhookRetryMs;
    const delayMs = Math.min(1000 * 4 ** attempts, longestDelayMs);
    if (willRetry) await table.update(sort, { set: { dueAt: clock.now() + delayMs } }, [exists]);
    else await table.delete(sort);
    if (!failure) return;
    const nextStep = willRetry ? 'It will be tried again.' : 'It has failed for a day, and will not be tried again.';
    services.onFailure(`A notification of the run ${item.notice.id} was not delivered. ${failure.message} ${nextStep}`);
  });
}

async function deliver(services: NotificationServices, id: string, message: OutboxMessage): Promise<void> {
  const { notice: notification, webhook, profile } = message;
  if (!webhook) return services.sendToBus?.(notification);
  const secrets = new Secrets(id, await services.credentialsOf(profile), profile);
  try {
    await callWebhook(services.policy, signedRequest(secrets, webhook, id, notification));
  } catch (error) {
    throw new StepwrightError('WebhookError', secrets.mask(asError(error).message));
  }
}

function signedRequest(secrets: Secrets, webhook: Webhook, id: string, notification: RunNotification): Request {
  const inUrl = new Set<string>();
  const url = secrets.fill(secrets.tokens.activate(webhook.url), 'url', inUrl);
  secrets.checkDestination(inUrl, url);
  const secret = secrets.fill(secrets.tokens.activate(webhook.secret), 'text', new Set());
  const now = new Date();
  const body = JSON.stringify({
    type: `${notification.isRehearsal ? 'rehearsal' : 'run'}.${notification.status === 'waiting' ? 'waiting' : 'ended'}`,
    ...notification,
  });
  // The secret is passed as bytes, because the library would keep only one byte of each character.
  const signer = secret.startsWith('whsec_') ? new Signer(secret) : new Signer(Buffer.from(secret), { format: 'raw' });
  const signature = signer.sign(id, now, body);
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': signature,
  };
  return { url, method: 'POST', headers: Object.entries(headers), body };
}

async function callWebhook(policy: NetworkPolicy, request: Request): Promise<void> {
  const failure = (what: string): Error =>
    new StepwrightError('WebhookError', `${URL.parse(request.url)?.origin} ${what}.`);
  using limit = systemClock.deadline(limits.webhookTimeoutMs, () => failure('did not answer in time'));
  const beforeSending = async (hop: Request): Promise<void> => {
    if (hop !== request) throw failure("answered with a redirect. Use the receiver's final URL");
  };
  const { status } = await sendRequest(request, { policy, signal: limit.signal, beforeSending });
  if (status < 200 || status > 299) throw failure(`answered ${status}`);
}
