import { Stack } from 'aws-cdk-lib';
import { type IMetric, MathExpression } from 'aws-cdk-lib/aws-cloudwatch';
import type { Construct } from 'constructs';
import type { NearbyFriendsAlarms } from './parts.ts';

interface AlarmRule {
  symptom: string;
  metric: IMetric;
  /** Reached in one five-minute period. */
  threshold: number;
}

/** By each alarm's name, which is also its heading in docs/runbook.md. */
export type AlarmRules = { [Name in keyof NearbyFriendsAlarms]?: AlarmRule };

export const SUM = { statistic: 'Sum' };
export const MAXIMUM = { statistic: 'Maximum' };

export const namespaceOf = (scope: Construct) => `NearbyFriends/${Stack.of(scope).stackName}`;

export function total(id: string, metrics: IMetric[]): IMetric {
  const usingMetrics = Object.fromEntries(metrics.map((metric, index) => [`${id}${index}`, metric]));
  // Unlike `+`, SUM has a value when only some of its series do.
  return new MathExpression({ expression: `SUM([${Object.keys(usingMetrics).join(',')}])`, usingMetrics, label: id });
}
