/** The stores of a process that dies after `count` writes. */
export function dyingAfter(home, count) {
  const fate = { hasDied: false };
  const watch = (port) =>
    new Proxy(port, {
      get:
        (_port, name) =>
        async (...args) => {
          fate.hasDied ||= !['get', 'query', 'sizeOf'].includes(name) && count-- === 0;
          if (fate.hasDied) throw new Error('Died');
          return port[name](...args);
        },
    });
  const { records, blobs, clock } = home.storage;
  const storage = { records: watch(records), blobs: watch(blobs), clock };
  // The other processes know nothing by this name, and so wait for its lease to expire.
  return { fate, stores: { ...home, storage, processes: { ...home.processes, self: '1-1-elsewhere' } } };
}
