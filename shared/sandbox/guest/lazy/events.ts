const { Event, EventTarget } = require('event-target-shim') as typeof globalThis;

class CustomEvent extends Event {
  readonly detail: unknown;

  constructor(type: string, options: { detail?: unknown; cancelable?: boolean } = {}) {
    super(type, options);
    this.detail = options.detail ?? null;
  }
}

export { CustomEvent, Event, EventTarget };
