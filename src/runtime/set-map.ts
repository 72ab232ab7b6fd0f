const NONE: ReadonlySet<never> = new Set();

/** Values grouped by a key. An empty group takes no memory. */
export class SetMap<Key, Value> {
  /** The number of values. */
  size = 0;
  private readonly groups = new Map<Key, Set<Value>>();

  get(key: Key): ReadonlySet<Value> {
    return this.groups.get(key) ?? NONE;
  }

  values(): Value[] {
    return [...this.groups.values()].flatMap((group) => [...group]);
  }

  /** `value` must not be in the group already. */
  add(key: Key, value: Value): void {
    this.groups.set(key, (this.groups.get(key) ?? new Set<Value>()).add(value));
    this.size += 1;
  }

  delete(key: Key, value: Value): void {
    const group = this.groups.get(key);
    if (!group?.delete(value)) return;
    this.size -= 1;
    if (group.size === 0) this.groups.delete(key);
  }
}
