import { Aws } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { FilterPattern } from 'aws-cdk-lib/aws-logs';
import { Subscription, SubscriptionProtocol, Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { LOG_EVENTS } from '../lambdas/platform/names.ts';
import { alarmRules, type LoggedMetrics, type Watched } from './alarms.ts';
import { namespaceOf, SUM } from './metrics.ts';
import type { Options } from './options.ts';
import type { NearbyFriendsAlarms, NearbyFriendsMonitoring } from './parts.ts';
import { serverGraphs } from './servers/watch.ts';

/** Metrics from the handlers' logs, alarms that publish to one topic, and a dashboard. */
export class Monitoring extends Construct implements NearbyFriendsMonitoring {
  readonly alarmTopic = new Topic(this, 'Topic', { enforceSSL: true });
  readonly alarms: NearbyFriendsAlarms;
  readonly dashboard: cloudwatch.Dashboard;
  readonly dashboardName: string;

  constructor(scope: Construct, watched: Watched, { alarmEmail }: NonNullable<Options['monitoring']>) {
    super(scope, 'Monitoring');
    const topic = this.alarmTopic;

    // Requiring TLS replaces the topic's default policy, which is what would have let CloudWatch publish.
    topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [topic.topicArn],
        conditions: { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } },
      }),
    );
    if (alarmEmail) {
      new Subscription(this, 'Email', { topic, protocol: SubscriptionProtocol.EMAIL, endpoint: alarmEmail });
    }

    const logged = Object.fromEntries(
      Object.entries(LOG_EVENTS).map(([name, event]) => [name, this.countLogged(event, watched)]),
    ) as LoggedMetrics;

    const alarms = Object.entries(alarmRules(watched, logged)).map(([name, { symptom, metric, threshold }]) => {
      const alarm = new cloudwatch.Alarm(this, name, {
        alarmDescription: `${symptom} See docs/runbook.md#${name.toLowerCase()} in nearby-friends.`,
        metric,
        threshold,
        evaluationPeriods: 1,
        treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
      });
      alarm.addAlarmAction({ bind: () => ({ alarmActionArn: topic.topicArn }) });
      // Or it would fire while the first deployment is starting them.
      if (name === 'ServersMissing' && watched.servers) alarm.node.addDependency(watched.servers.service);
      return alarm;
    });

    this.dashboard = new cloudwatch.Dashboard(this, 'Dashboard');
    this.dashboard.addWidgets(new cloudwatch.AlarmStatusWidget({ alarms, width: 24, height: 4 }));
    this.dashboard.addWidgets(...trafficGraphs(watched));
    this.dashboard.addWidgets(...alarms.map((alarm) => new cloudwatch.AlarmWidget({ alarm, title: alarm.node.id })));
    this.alarms = Object.fromEntries(alarms.map((alarm) => [alarm.node.id, alarm])) as NearbyFriendsAlarms;
    this.dashboardName = this.dashboard.dashboardName;
  }

  /** Counts one kind of log line over all the functions and servers. */
  private countLogged(event: string, { handlers, servers }: Watched): cloudwatch.IMetric {
    const namespace = namespaceOf(this);
    for (const { logGroup } of [...handlers.map(({ fn }) => fn), ...(servers ? [servers] : [])]) {
      logGroup.addMetricFilter(event, {
        // Lambda's JSON log format puts what was passed to `console` under `message`, and so does a server.
        filterPattern: FilterPattern.stringValue('$.message.event', '=', event),
        metricNamespace: namespace,
        metricName: event,
      });
    }
    return new cloudwatch.Metric({ namespace, metricName: event, ...SUM });
  }
}

function trafficGraphs({ apis, handlers, tables, servers }: Watched): cloudwatch.IWidget[] {
  const { socketStage, httpStage } = apis;
  const graphs = {
    ...(servers && serverGraphs(servers)),
    Sockets: ['ConnectCount', 'MessageCount'].map((name) => socketStage.metric(name, SUM)),
    'HTTP requests': [httpStage.metricCount(SUM)],
    'Client errors, including stage throttles': [
      httpStage.metricClientError(SUM),
      socketStage.metric('ClientError', SUM),
    ],
    'HTTP latency': ['p50', 'p99'].map((statistic) => httpStage.metricLatency({ statistic, label: statistic })),
    Invocations: handlers.map(({ fn, name }) => fn.metricInvocations({ label: name })),
    'Duration, p99': handlers.map(({ fn, name }) => fn.metricDuration({ statistic: 'p99', label: name })),
    'Read units': tables.map((table) => table.metricConsumedReadCapacityUnits({ label: table.kind })),
    'Write units': tables.map((table) => table.metricConsumedWriteCapacityUnits({ label: table.kind })),
  };
  return Object.entries(graphs).map(([title, left]) => new cloudwatch.GraphWidget({ title, left }));
}
