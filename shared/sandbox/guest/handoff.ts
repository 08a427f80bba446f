// A handoff is known by identity, so that an object that merely looks like one is an object.
const built = new Set<unknown>();

export function handoff(options: unknown): object {
  if (typeof options !== 'object' || options === null) {
    throw new TypeError("handoff() takes an object, such as { to: 'next_node', summary: 'Why' }.");
  }
  const made = { ...options };
  built.add(made);
  return made;
}

export function isHandoff(value: unknown): boolean {
  return built.has(value);
}

export function hasBuiltAHandoff(): boolean {
  return built.size > 0;
}
