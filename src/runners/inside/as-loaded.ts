function copyOf(entry: object): Record<string, unknown> {
  const fields = Object.entries(entry).map(([key, value]) => [key, Array.isArray(value) ? [...value] : value]);
  return Object.fromEntries(fields);
}

/**
 * Running prunes and marks a runner's tree of tests. This notes the tree as it is, and returns a function that puts it
 * back so.
 */
export function keepAsLoaded<Entry extends object>(root: Entry, childrenOf: (entry: Entry) => Entry[]): () => void {
  const saved = new Map<Entry, Record<string, unknown>>();
  const save = (entry: Entry): void => {
    saved.set(entry, copyOf(entry));
    childrenOf(entry).forEach(save);
  };
  const restore = (entry: Entry): void => {
    const fields = saved.get(entry) ?? entry;
    for (const key of Object.keys(entry)) if (!(key in fields)) Reflect.set(entry, key, undefined);
    Object.assign(entry, copyOf(fields));
  };
  // A test that was pruned has not run. A suite that was pruned has lost its tests, though.
  const restoreAll = (entry: Entry): void => {
    const kept = new Set(childrenOf(entry));
    restore(entry);
    for (const child of childrenOf(entry)) if (kept.has(child) || suites.has(child)) restoreAll(child);
  };
  save(root);
  const suites = new Set(saved.keys().filter((entry) => childrenOf(entry).length > 0));
  return () => restoreAll(root);
}
