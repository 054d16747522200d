/** What conditions and changes mean, for the stores that work them out themselves. DynamoDB does its own. */
import type { Change, Condition, Item } from './store.ts';

/** Whether a condition is true of an item, or of a missing one. */
export function holds(condition: Condition, item: Item | undefined): boolean {
  const members = (name: string) => item?.[name] as Set<string> | undefined;
  if ('exists' in condition) return item?.[condition.exists] !== undefined;
  if ('missing' in condition) return item?.[condition.missing] === undefined;
  if ('equals' in condition) return item?.[condition.equals[0]] === condition.equals[1];
  if ('below' in condition) return Number(item?.[condition.below[0]]) < condition.below[1];
  if ('atMost' in condition) return Number(item?.[condition.atMost[0]]) <= condition.atMost[1];
  if ('hasMember' in condition) return members(condition.hasMember[0])?.has(condition.hasMember[1]) ?? false;
  if ('hasFewerMembers' in condition)
    return Number(members(condition.hasFewerMembers[0])?.size) < condition.hasFewerMembers[1];
  return 'all' in condition
    ? condition.all.every((each) => holds(each, item))
    : condition.any.some((each) => holds(each, item));
}

/** A copy of the item with the change made. What the change removes is undefined in it. */
export function changed(stored: Item, { set, setIfMissing, add, take, remove = [] }: Change): Item {
  const item = { ...stored };
  const given = <T>(attributes: Record<string, T | undefined> = {}) =>
    Object.entries(attributes).filter((entry): entry is [string, T] => entry[1] !== undefined);
  const members = (name: string) => [...((item[name] ?? []) as Set<string>)];
  for (const [name, value] of given(set)) item[name] = value;
  for (const [name, value] of given(setIfMissing)) if (item[name] === undefined) item[name] = value;
  for (const [name, value] of given(add)) {
    item[name] = typeof value === 'number' ? Number(item[name] ?? 0) + value : new Set([...members(name), ...value]);
  }
  for (const [name, taken] of given(take)) {
    const left = members(name).filter((member) => !taken.has(member));
    item[name] = left.length > 0 ? new Set(left) : undefined;
  }
  for (const name of remove) item[name] = undefined;
  return item;
}
