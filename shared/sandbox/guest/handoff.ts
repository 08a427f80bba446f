// Handoffs are recognized by identity, so a plain object with the same fields is not mistaken for one.
const handoffs = new Set<unknown>();

export function handoff(options: unknown): object {
  if (typeof options !== 'object' || options === null) {
    throw new TypeError("handoff() takes an object, such as { to: 'next_node', summary: 'Why' }.");
  }
  const created = { ...options };
  handoffs.add(created);
  return created;
}

export function isHandoff(value: unknown): boolean {
  return handoffs.has(value);
}

export function hasCreatedHandoff(): boolean {
  return handoffs.size > 0;
}
