import type { IUserPool, IUserPoolClient } from 'aws-cdk-lib/aws-cognito';
import type { ITableV2 } from 'aws-cdk-lib/aws-dynamodb';
import type { IStream } from 'aws-cdk-lib/aws-kinesis';

import { Construct } from 'constructs';
import { Apis } from './apis.ts';
import { Events } from './events.ts';
import { Handler } from './function.ts';
import { History } from './history.ts';
import { Monitoring } from './monitoring.ts';
import { configureChannels, grantRegisterPhones, grantSend } from './notifications.ts';
import { parseOptions } from './options.ts';
import { letOwnersInvite, makeOwnerAccounts } from './owners.ts';
import type {
  NearbyFriendsFunctions,
  NearbyFriendsMonitoring,
  NearbyFriendsQueues,
  NearbyFriendsServers,
} from './parts.ts';
import type { NearbyFriendsProps } from './props.ts';
import { addServers } from './servers/servers.ts';
import { SignIn } from './sign-in.ts';
import { Table, type TableAction } from './table.ts';
import { Timers } from './timers.ts';

const READ: TableAction[] = ['GetItem', 'BatchGetItem', 'Query'];
const WRITE: TableAction[] = ['PutItem', 'UpdateItem', 'DeleteItem'];

/** The whole backend: both APIs, their functions, storage, timers, sign-in and monitoring. */
export class NearbyFriends extends Construct {
  /** The HTTP API and the map page, with no trailing slash. */
  readonly apiUrl: string;
  readonly webSocketUrl: string;
  /** Users, friendships, zones and reservations. It outlives the stack. */
  readonly durableTable: ITableV2;
  readonly functions: NearbyFriendsFunctions;
  readonly queues: NearbyFriendsQueues;
  /** Exact fixes on their way to history, which no erasure reaches in a copy. Absent when history has no stream. */
  readonly stream?: IStream;
  /** Absent when `oidc` is given. */
  readonly signIn?: {
    readonly userPool: IUserPool;
    readonly userClient: IUserPoolClient;
    readonly adminClient: IUserPoolClient;
    readonly url: string;
  };
  /** Absent when `monitoring` is false. */
  readonly monitoring?: NearbyFriendsMonitoring;
  /** Absent without the `servers` option. */
  readonly servers?: NearbyFriendsServers;

  constructor(scope: Construct, id: string, props: NearbyFriendsProps = {}) {
    super(scope, id);
    const options = parseOptions(props);

    const socket = new Handler(this, 'socket', options.logRetentionDays);
    const http = new Handler(this, 'http', options.logRetentionDays);
    const timers = new Handler(this, 'timers', options.logRetentionDays);

    const durable = new Table(this, 'Durable', 'durable', options);
    const live = new Table(this, 'Live', 'live', options);
    durable.grantTo(socket, ['GetItem', 'BatchGetItem', 'PutItem', 'UpdateItem']);
    live.grantTo(socket, [...READ, ...WRITE]);
    for (const handler of [http, timers]) {
      durable.grantTo(handler, [...READ, ...WRITE, 'BatchWriteItem']);
      live.grantTo(handler, [...READ, ...WRITE, 'BatchWriteItem']);
    }

    const apis = new Apis(this, { socket, http }, options);
    const queue = new Timers(this, timers, options.timerConcurrency);
    const { maxFriends, fixesPerMinute, budgetPerMinute, minMoveMeters, shareCodeLength, adminOnly } = options;
    for (const handler of [socket, http, timers]) {
      apis.grantPush(handler);
      queue.grantSchedule(handler);
      handler.configure({ maxFriends, fixesPerMinute, budgetPerMinute, minMoveMeters, shareCodeLength, adminOnly });
      handler.configure({ historyHours: options.history?.hours });
      configureChannels(handler, options.notifications);
      handler.configure({ publicUrl: apis.publicUrl, socketUrl: apis.socketUrl });
    }
    http.configure({ mapStyleUrl: options.mapStyleUrl, frameAncestors: options.frameAncestors });
    grantRegisterPhones(http, options.notifications);
    grantSend(timers, options.notifications);

    const consumer = options.history?.stream ? new Handler(this, 'history', options.logRetentionDays) : undefined;
    const history = options.history && new History(this, consumer, options);
    if (history) {
      for (const handler of [socket, http]) history.grantAppend(handler);
      for (const handler of [http, timers]) {
        history.table.grantTo(handler, ['GetItem', 'Query', 'PutItem', 'BatchWriteItem']);
      }
    }

    const events =
      options.events && new Events(this, new Handler(this, 'events', options.logRetentionDays), options.events);
    if (events) {
      // Before each attempt, it checks that nobody in the event has been erased.
      durable.grantTo(events.consumer, ['BatchGetItem']);
      for (const handler of [socket, http, timers]) events.grantEmit(handler);
    }

    const signIn = options.oidc ? undefined : new SignIn(this, apis.publicUrl, options.cognito);
    for (const handler of [socket, http]) {
      const { name, email, phone } = options.claims;
      handler.configure({ ...options.oidc, nameClaim: name, emailClaim: email, phoneClaim: phone });
      signIn?.trustIn(handler);
    }

    const { owners = [], existingOwners = [] } = options.cognito ?? {};
    const newOwners = owners.filter((email) => !existingOwners.includes(email));
    if (signIn) letOwnersInvite({ http, timers }, signIn.userPool, [...newOwners, ...existingOwners]);

    // The servers take their grants and settings from the functions, so this comes after all of those.
    const servers = addServers(this, { replaced: [socket, http, timers], live, apis, timers: queue }, options);
    const neededToSignIn = servers ? [http, servers.service] : [http];
    if (signIn) makeOwnerAccounts(this, signIn.userPool, newOwners, [signIn, ...neededToSignIn]);

    if (options.monitoring) {
      const handlers = [socket, http, timers, consumer ?? [], events?.consumer ?? []].flat();
      const tables = [durable, live, ...(history ? [history.table] : [])];
      this.monitoring = new Monitoring(
        this,
        { handlers, tables, apis, timers: queue, history, events, servers },
        options.monitoring,
      );
    }

    this.apiUrl = apis.publicUrl;
    this.webSocketUrl = apis.socketUrl;
    this.durableTable = durable;
    this.signIn = signIn;
    this.servers = servers;
    this.functions = {
      socket: socket.fn,
      http: http.fn,
      timers: timers.fn,
      history: consumer?.fn,
      events: events?.consumer.fn,
    };
    this.queues = {
      timers: queue.queue,
      timerDeadLetters: queue.deadLetters,
      historyDeadLetters: history?.pipeline?.deadLetters,
      webhookEvents: events?.queues.webhook,
      busEvents: events?.queues.bus,
      eventDeadLetters: events?.deadLetters,
    };
    this.stream = history?.pipeline?.stream;
  }
}
