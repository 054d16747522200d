import { type IMetric, MathExpression, Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { HttpCodeElb, HttpCodeTarget } from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import { type AlarmRules, MAXIMUM, SUM, total } from '../metrics.ts';
import type { Servers } from './servers.ts';

/** The servers' own alarms. Their log lines count towards the functions' alarms. */
export function serverRules(servers: Servers): AlarmRules {
  const { loadBalancer, balancer, service, memoryDb, corePercent, options } = servers;
  const ofFullestNode = (metricName: string) =>
    new Metric({
      namespace: 'AWS/MemoryDB',
      metricName,
      dimensionsMap: { ClusterName: memoryDb.cluster.ref },
      ...MAXIMUM,
    });
  const errors = [
    loadBalancer.metrics.httpCodeElb(HttpCodeElb.ELB_5XX_COUNT, SUM),
    loadBalancer.metrics.httpCodeTarget(HttpCodeTarget.TARGET_5XX_COUNT, SUM),
  ];
  return {
    BalancerErrors: {
      symptom: 'Clients are getting server errors from the load balancer or the servers.',
      metric: total('balancerErrors', errors),
      // Handshakes past a server's cap are told to try again, as some are in every deployment.
      threshold: 500,
    },
    ServersMissing: {
      symptom: 'Fewer servers than the minimum have been healthy for five minutes.',
      // A task that can't start is never counted as unhealthy, and with no task at all the metric has no value.
      metric: new MathExpression({
        expression: `${options.minTasks} - FILL(healthy, 0)`,
        usingMetrics: { healthy: balancer.targetGroup.metrics.healthyHostCount(MAXIMUM) },
        label: 'missing',
      }),
      threshold: 1,
    },
    ServerCpu: {
      symptom: 'The servers are near the load at which they refuse work.',
      metric: service.metricCpuUtilization(),
      threshold: corePercent(85),
    },
    ServerMemory: {
      symptom: 'A server is running out of memory.',
      metric: service.metricMemoryUtilization(MAXIMUM),
      threshold: 70,
    },
    MemoryDbCpu: {
      symptom: 'A shard of MemoryDB is near the most that it can do.',
      metric: ofFullestNode('EngineCPUUtilization'),
      threshold: 75,
    },
    MemoryDbMemory: {
      symptom: 'A shard of MemoryDB is filling up, and will refuse writes when it is full.',
      metric: ofFullestNode('DatabaseMemoryUsagePercentage'),
      threshold: 70,
    },
  };
}

export const serverGraphs = ({ loadBalancer, balancer, socketsPerTask }: Servers): Record<string, IMetric[]> => ({
  'Healthy servers': [balancer.targetGroup.metrics.healthyHostCount()],
  'Sockets on each server': [socketsPerTask],
  'Requests to the servers': [loadBalancer.metrics.requestCount()],
  "The servers' HTTP latency": ['p50', 'p99'].map((statistic) =>
    loadBalancer.metrics.targetResponseTime({ statistic, label: statistic }),
  ),
});
