// EventBridge and its Scheduler. They fire what the deployed templates say, with the permissions that those grant.
import { randomUUID } from 'node:crypto';
import { compilePattern } from '../../../shared/workflow/triggers/pattern.ts';
import { account, region } from './environment.ts';
import { nextDue } from './schedules.ts';

const timeOf = (ms) => new Date(ms).toISOString().replace(/\.\d+/, '');

export class EventBridge {
  /** Each event that a function was given, as `{ name, event, outcome }`. The outcome is that of its first try. */
  deliveries = [];
  /** A test can replace this, to lose the events for which it is true. */
  isLost = () => false;
  #cloud;
  #rules = [];
  #permissions = [];
  #schedules = new Map();

  /** `cloud` has the `clock`, `lambda`, `denialOf(call)` and the list of what was `denied`. */
  constructor(cloud) {
    this.#cloud = cloud;
  }

  deploy({ resources }) {
    const ofType = (type) =>
      resources.filter(({ Type, Properties }) => Type === `AWS::${type}` && Properties.State !== 'DISABLED');
    const rules = ofType('Events::Rule').map(({ Id, Properties }) => ({
      ...Properties,
      arn: `arn:aws:events:${region}:${account}:rule/${Id}`,
    }));
    this.#permissions = ofType('Lambda::Permission').map(({ Properties }) => Properties);
    this.#rules = rules
      .filter(({ EventPattern }) => EventPattern)
      .map((rule) => ({ ...rule, matches: compilePattern(rule.EventPattern) }));

    const earlier = this.#schedules;
    this.stop();
    for (const rule of rules.filter(({ ScheduleExpression }) => ScheduleExpression)) {
      const event = { source: 'aws.events', 'detail-type': 'Scheduled Event', resources: [rule.arn], detail: {} };
      this.#schedule(earlier, rule.arn, rule, (ms) => this.#applyRule(rule, this.#complete(event, ms)));
    }
    for (const { Properties: schedule } of ofType('Scheduler::Schedule')) {
      // The Scheduler fires a new rate at once.
      const firesAtOnce = schedule.ScheduleExpression.startsWith('rate');
      this.#schedule(earlier, schedule.Name, schedule, (ms) => this.#applySchedule(schedule, ms), firesAtOnce);
    }
  }

  /** Puts an event on the default bus. */
  publish(fields) {
    const event = this.#complete(fields, this.#cloud.clock.now());
    if (this.isLost(event)) return;
    for (const rule of this.#rules) if (rule.matches(event)) this.#applyRule(rule, event);
  }

  /**
   * Moves the clock of the schedules, and of Lambda's retries. The functions' own clocks stay as they are. A schedule
   * that has come due fires once. Resolves to the deliveries of the schedules, once their functions have returned.
   */
  async skip(ms) {
    const before = this.deliveries.length;
    await this.#cloud.clock.skip(ms);
    const fired = this.deliveries.slice(before).filter(({ isScheduled }) => isScheduled);
    return Promise.all(fired.map(async ({ name, event, outcome }) => ({ name, event, ...(await outcome) })));
  }

  stop() {
    for (const { timer } of this.#schedules.values()) timer[Symbol.dispose]();
    this.#schedules = new Map();
  }

  /** A deploy that leaves a schedule's expression alone leaves its times alone. */
  #schedule(earlier, name, properties, fire, firesAtOnce = false) {
    const { ScheduleExpression: expression, ScheduleExpressionTimezone: timezone } = properties;
    const [{ clock }, key] = [this.#cloud, [name, expression, timezone].join()];
    const schedule = earlier.get(key) ?? { expression, timezone, createdAt: clock.now() };
    schedule.dueAt ??= firesAtOnce ? schedule.createdAt : nextDue(schedule, schedule.createdAt);
    const wait = () => (schedule.timer = clock.after(Math.max(schedule.dueAt - clock.now(), 0), wake));
    function wake() {
      const { dueAt } = schedule;
      // A timer lasts 24 days at most.
      if (dueAt <= clock.now()) {
        schedule.dueAt = nextDue(schedule, clock.now());
        fire(dueAt);
      }
      wait();
    }
    this.#schedules.set(key, schedule);
    wait();
  }

  #complete(fields, ms) {
    return { version: '0', id: randomUUID(), account, time: timeOf(ms), region, ...fields };
  }

  #applyRule({ arn, Targets, ScheduleExpression }, event) {
    for (const { Arn, InputTransformer } of Targets) {
      const isAllowed = this.#permissions.some(
        ({ Action, Principal, FunctionName, SourceArn }) =>
          Action === 'lambda:InvokeFunction' &&
          Principal === 'events.amazonaws.com' &&
          FunctionName === Arn &&
          new RegExp(`^${SourceArn.split('*').map(RegExp.escape).join('.*')}$`).test(arn),
      );
      const input = InputTransformer?.InputTemplate.replaceAll('<aws.events.event.json>', () => JSON.stringify(event));
      const denial = isAllowed ? undefined : `The rule ${arn} is not authorized to invoke ${Arn}`;
      this.#deliver(Arn, input ? JSON.parse(input) : event, denial, ScheduleExpression !== undefined);
    }
  }

  #applySchedule({ Target: { Arn, RoleArn, Input } }, ms) {
    const call = { caller: RoleArn.split('/').at(-1), service: 'lambda', action: 'InvokeFunction', headers: {} };
    const denial = this.#cloud.denialOf({ ...call, input: { name: Arn.split(':').at(-1) } });
    this.#deliver(Arn, JSON.parse(Input.replaceAll('<aws.scheduler.scheduled-time>', timeOf(ms))), denial, true);
  }

  #deliver(arn, event, verdict, isScheduled) {
    const [{ lambda, denied }, name] = [this.#cloud, arn.split(':').at(-1)];
    const outcome = Promise.resolve(verdict).then((denial) => {
      if (!denial) return lambda.invokeLater(name, event);
      denied.push(denial);
      return { failed: true, payload: { errorType: 'AccessDenied', errorMessage: denial } };
    });
    this.deliveries.push({ name, event, outcome, isScheduled });
  }
}
