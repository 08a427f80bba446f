// Fires schedules and watches the inbox folder, as EventBridge does for a stack.
import fs from 'node:fs';
import path from 'node:path';
import { asError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { fireTrigger, type TriggerService } from '../../../runs/queue/fire-trigger.ts';
import { idFrom } from '../../../storage/claims.ts';
import { inboxPrefix, type Trigger } from '../../../workflow/triggers/read.ts';
import { nextTime } from '../../../workflow/triggers/schedule.ts';
import type { FoundWorkflow } from '../../../workflow/validate/find.ts';
import { etagOf } from '../objects.ts';

/** A file must stay unchanged for this long, so that one that is still being copied does not start a run. */
const unchangedMs = 2000;
const longestRetryMs = 300_000;

/** An event that has not yet started its run, or been found to need none. */
interface PendingEvent {
  event: JsonObject;
  failures: number;
  dueAt: number;
}

export class LocalTriggers {
  readonly #starter: TriggerService;
  readonly #home: string;
  readonly #files = new Map<string, { etag: string; since: number; seenBy: Set<string> }>();
  /** By the name of their trigger. */
  readonly #pending = new Map<string, Set<PendingEvent>>();
  readonly #warn: (message: string) => void;
  #polledAt: number;

  constructor(starter: TriggerService, home: string, warn: (message: string) => void) {
    this.#starter = starter;
    this.#home = home;
    this.#warn = warn;
    this.#polledAt = starter.stores.storage.clock.now();
    fs.mkdirSync(path.join(home, inboxPrefix), { recursive: true });
  }

  /** Fires the triggers that became due since the last poll. A schedule that missed several times fires once. */
  async poll(workflows: FoundWorkflow[]): Promise<void> {
    const [since, now] = [this.#polledAt, this.#starter.stores.storage.clock.now()];
    this.#scan(now);
    this.#polledAt = now;
    for (const found of workflows) {
      for (const trigger of found.workflow.triggers.filter(({ enabled }) => enabled)) {
        const name = `${found.workflow.name} ${trigger.id}`;
        const pending = this.#pending.get(name) ?? new Set();
        this.#pending.set(name, pending);
        for (const event of this.#eventsFor(name, trigger, since, now)) pending.add({ event, failures: 0, dueAt: now });
        for (const each of pending)
          if (each.dueAt <= now && (await this.#fire(found, trigger, each, now))) pending.delete(each);
      }
    }
  }

  /** Returns false if the event must be tried again. That cannot start two runs, because the event names its run. */
  async #fire(
    { workflow, bundle }: FoundWorkflow,
    trigger: Trigger,
    pending: PendingEvent,
    now: number,
  ): Promise<boolean> {
    try {
      const fired = await fireTrigger(this.#starter, bundle, trigger, pending.event);
      if (typeof fired === 'string') this.#warn(`A trigger of ${workflow.name} started no run. ${fired}`);
      return true;
    } catch (error) {
      pending.dueAt = now + Math.min(1000 * (2 ** pending.failures++ - 1), longestRetryMs);
      this.#warn(
        `A trigger of ${workflow.name} could not start its run, and will try again: ${asError(error).message}`,
      );
      return false;
    }
  }

  *#eventsFor(name: string, trigger: Trigger, since: number, now: number): Generator<JsonObject> {
    if ('schedule' in trigger) {
      const time = nextTime(trigger.schedule, since);
      if (time <= now)
        yield { source: 'aws.scheduler', 'detail-type': 'Scheduled Event', time: new Date(time).toISOString() };
    }
    if (!('upload' in trigger) || trigger.upload.bucket !== undefined) return;
    for (const [key, { etag, since: unchangedSince, seenBy }] of this.#files) {
      if (!key.startsWith(trigger.upload.prefix) || now - unchangedSince < unchangedMs || seenBy.has(name)) continue;
      seenBy.add(name);
      const object = { key: key.split('/').map(encodeURIComponent).join('/'), etag };
      yield {
        id: idFrom(key, etag),
        source: 'aws.s3',
        'detail-type': 'Object Created',
        time: new Date(now).toISOString(),
        detail: { object },
      };
    }
  }

  #scan(now: number): void {
    const found = new Set<string>();
    for (const file of fs.globSync(`${inboxPrefix}**`, { cwd: this.#home })) {
      const stats = fs.lstatSync(path.join(this.#home, file), { throwIfNoEntry: false });
      if (!stats?.isFile()) continue;
      const [key, etag] = [file.replaceAll(path.sep, '/'), etagOf(stats)];
      found.add(key);
      if (this.#files.get(key)?.etag !== etag) this.#files.set(key, { etag, since: now, seenBy: new Set() });
    }
    for (const key of this.#files.keys()) if (!found.has(key)) this.#files.delete(key);
  }
}
