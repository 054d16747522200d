import { Duration } from 'aws-cdk-lib';
import type { IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import { FilterPattern } from 'aws-cdk-lib/aws-logs';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { EVENT_FAILED, type LOG_EVENTS } from '../lambdas/platform/names.ts';
import type { Apis } from './apis.ts';
import type { Events } from './events.ts';
import type { Handler } from './function.ts';
import type { History, Pipeline } from './history.ts';
import { type AlarmRules, MAXIMUM, namespaceOf, SUM, total } from './metrics.ts';
import type { Servers } from './servers/servers.ts';
import { serverRules } from './servers/watch.ts';
import type { Table } from './table.ts';
import type { Timers } from './timers.ts';

export interface Watched {
  handlers: Handler[];
  tables: Table[];
  apis: Apis;
  timers: Timers;
  history: History | undefined;
  events: Events | undefined;
  servers: Servers | undefined;
}

export type LoggedMetrics = Record<keyof typeof LOG_EVENTS, IMetric>;

const waitingIn = (queue: Queue) => queue.metricApproximateNumberOfMessagesVisible(MAXIMUM);

export function alarmRules(watched: Watched, logged: LoggedMetrics): AlarmRules {
  const { handlers, tables, apis, timers, history, events, servers } = watched;
  const functionErrors = handlers.map(({ fn }) => fn.metricErrors());
  const functionThrottles = handlers.map(({ fn }) => fn.metricThrottles());
  const tableThrottles = tables.flatMap((table) => [
    table.metric('ReadThrottleEvents', SUM),
    table.metric('WriteThrottleEvents', SUM),
  ]);
  const gatewayErrors = [apis.httpStage.metricServerError(SUM), apis.socketStage.metric('ExecutionError', SUM)];

  return {
    Faults: {
      symptom: 'Requests or jobs are failing for a reason that is not the caller.',
      metric: logged.fault,
      threshold: 5,
    },
    FunctionErrors: {
      symptom: 'A function crashed or timed out.',
      metric: total('errors', functionErrors),
      threshold: 1,
    },
    GatewayErrors: {
      symptom: 'Clients are getting server errors from API Gateway.',
      metric: total('failures', gatewayErrors),
      threshold: 5,
    },
    FunctionThrottles: {
      symptom: 'Lambda is refusing invocations.',
      metric: total('throttles', functionThrottles),
      threshold: 1,
    },
    TableThrottles: {
      symptom: 'DynamoDB is refusing reads or writes.',
      metric: total('refusals', tableThrottles),
      threshold: 10,
    },
    PushFailures: {
      symptom: 'Messages are not reaching open sockets.',
      metric: logged.pushFailed,
      threshold: 50,
    },
    TimerLag: {
      symptom: 'Reminders, link expiry and erasure are running late.',
      metric: timers.queue.metricApproximateAgeOfOldestMessage(MAXIMUM),
      // Clear of a healthy job's longest delay, 15 minutes.
      threshold: Duration.minutes(20).toSeconds(),
    },
    TimerDeadLetters: {
      symptom: 'A reminder, notification, link expiry or erasure was given up on.',
      metric: waitingIn(timers.deadLetters),
      threshold: 1,
    },
    ...(history && {
      StreamWriteFailures: {
        symptom: 'Fixes are not getting into history.',
        metric: logged.streamWriteFailed,
        threshold: 5,
      },
    }),
    ...(history?.pipeline && streamRules(history.pipeline, logged)),
    ...(events && eventRules(events)),
    ...(servers && serverRules(servers)),
  };
}

function streamRules({ consumer, deadLetters }: Pipeline, logged: LoggedMetrics): AlarmRules {
  return {
    StreamLag: {
      symptom: 'History is falling behind.',
      metric: consumer.fn.metric('IteratorAge', MAXIMUM),
      threshold: Duration.minutes(5).toMilliseconds(),
    },
    BadRecords: {
      symptom: 'The history consumer skipped a record that it could not read.',
      metric: logged.badRecord,
      threshold: 1,
    },
    HistoryDeadLetters: {
      symptom: 'A batch of fixes could not be stored, and was skipped.',
      metric: waitingIn(deadLetters),
      threshold: 1,
    },
  };
}

/** This attempt comes some 20 minutes after the first, so a backend that only restarts raises no alarm. */
const OVERDUE_ATTEMPT = 7;

function eventRules({ consumer, deadLetters }: Events): AlarmRules {
  const overdue = consumer.fn.logGroup.addMetricFilter(EVENT_FAILED, {
    filterPattern: FilterPattern.all(
      FilterPattern.stringValue('$.message.event', '=', EVENT_FAILED),
      FilterPattern.numberValue('$.message.attempt', '>=', OVERDUE_ATTEMPT),
    ),
    metricNamespace: namespaceOf(consumer),
    metricName: EVENT_FAILED,
  });
  return {
    EventFailures: {
      symptom: "An event has not reached the app's backend for 20 minutes, and is still being retried.",
      metric: overdue.metric(SUM),
      threshold: 1,
    },
    EventDeadLetters: {
      symptom: "An event did not reach the app's backend within a day, and waits to be replayed.",
      metric: waitingIn(deadLetters),
      threshold: 1,
    },
  };
}
