import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { convertToAttr } from '@aws-sdk/util-dynamodb';
import type { Change, Condition } from '../store/store.ts';

/** A write's condition and change in DynamoDB's syntax. Every name and value is a placeholder, so text stays text. */
export function expressions(condition?: Condition, change?: Change) {
  const names: string[] = [];
  const values: AttributeValue[] = [];
  const name = (text: string) => `#${names.push(text)}`;
  const value = (each: unknown) => `:${values.push(convertToAttr(each, { removeUndefinedValues: true }))}`;

  function test(part: Condition, isNested = false): string {
    if ('exists' in part) return `attribute_exists(${name(part.exists)})`;
    if ('missing' in part) return `attribute_not_exists(${name(part.missing)})`;
    if ('equals' in part) return `${name(part.equals[0])}=${value(part.equals[1])}`;
    if ('below' in part) return `${name(part.below[0])}<${value(part.below[1])}`;
    if ('atMost' in part) return `${name(part.atMost[0])}<=${value(part.atMost[1])}`;
    if ('hasMember' in part) return `contains(${name(part.hasMember[0])},${value(part.hasMember[1])})`;
    if ('hasFewerMembers' in part) return `size(${name(part.hasFewerMembers[0])})<${value(part.hasFewerMembers[1])}`;
    const [parts, operator] = 'all' in part ? [part.all, ' AND '] : [part.any, ' OR '];
    const text = parts.map((each) => test(each, isNested || parts.length > 1)).join(operator);
    // DynamoDB refuses redundant parentheses.
    return isNested && parts.length > 1 ? `(${text})` : text;
  }

  const actions = (attributes: object = {}, write: (target: string, operand: string) => string) =>
    Object.entries(attributes).flatMap(([key, each]) => (each === undefined ? [] : write(name(key), value(each))));
  const clauses = change && {
    SET: [
      ...actions(change.set, (target, operand) => `${target}=${operand}`),
      ...actions(change.setIfMissing, (target, operand) => `${target}=if_not_exists(${target},${operand})`),
    ],
    ADD: actions(change.add, (target, operand) => `${target} ${operand}`),
    DELETE: actions(change.take, (target, operand) => `${target} ${operand}`),
    REMOVE: change.remove?.map(name) ?? [],
  };
  const update = Object.entries(clauses ?? {}).flatMap(([verb, parts]) =>
    parts.length ? `${verb} ${parts.join(',')}` : [],
  );
  return {
    UpdateExpression: update.join(' ') || undefined,
    ConditionExpression: condition && test(condition),
    ExpressionAttributeNames: byPlaceholder('#', names),
    ExpressionAttributeValues: byPlaceholder(':', values),
  };
}

const byPlaceholder = <T>(prefix: string, list: T[]) =>
  list.length > 0 ? Object.fromEntries(list.map((each, index) => [`${prefix}${index + 1}`, each])) : undefined;
