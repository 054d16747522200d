/** What the stack and the handlers must agree on. It imports nothing, so that `lib/` can share it. */

/** Each function's entry is `lambdas/entries/<name>.ts`, which exports `handler`. */
export const FUNCTIONS = ['socket', 'http', 'history', 'timers', 'events'] as const;
export type FunctionName = (typeof FUNCTIONS)[number];

export const ADMIN_SCOPE = 'nearby/admin';

/** The attribute, in epoch seconds, after which DynamoDB may remove an item. */
export const TTL_ATTRIBUTE = 'ttl';

/** What a stack can close to all but admins. */
export const ADMIN_ONLY_FEATURES = ['friendships', 'reservations', 'tracking'] as const;
export type AdminOnlyFeature = (typeof ADMIN_ONLY_FEATURES)[number];

/** What an app's backend can be told of. `protocol/events.ts` has each one's data. */
export const EVENT_TYPES = [
  'friend.requested',
  'friend.added',
  'friend.removed',
  'friend.arrived',
  'place.entered',
  'place.left',
  'trip.approaching',
  'trip.arrived',
  'trip.ended',
  'reservation.reminder',
  'user.erased',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** Each has a queue of its own, so that a webhook which hangs holds up nothing for the bus. */
export const EVENT_DESTINATIONS = ['webhook', 'bus'] as const;
export type EventDestination = (typeof EVENT_DESTINATIONS)[number];

/** With the waits in `features/events/deliver.ts`, the last attempt comes a day after the first. */
export const EVENT_ATTEMPTS = 32;
/** The `event` of the log line for a failed attempt. Only a stack with events makes a metric of it. */
export const EVENT_FAILED = 'event_failed';
/** The `source` of what the stack puts on a bus. */
export const EVENT_SOURCE = 'nearby-friends';
/** A signing key as the Standard Webhooks libraries take it: base64, usually after a prefix. */
export const WEBHOOK_SECRET = /^(whsec_)?[A-Za-z\d+/]{2,}={0,2}$/;

/** The values of the numeric options that a stack leaves unset. */
export const DEFAULTS = {
  maxFriends: 1000,
  fixesPerMinute: 300,
  budgetPerMinute: 3000,
  minMoveMeters: 25,
  historyHours: 24,
  shareCodeLength: 8,
} as const;

/** Environment variables. Lists are comma-separated. A function gets those of the resources that it may use. */
export const ENV = {
  durableTable: 'DURABLE_TABLE',
  liveTable: 'LIVE_TABLE',
  /** Unset when the stack keeps no history. */
  historyTable: 'HISTORY_TABLE',
  /** Unset also when the stack keeps history without a stream. */
  fixStream: 'FIX_STREAM',
  timerQueueUrl: 'TIMER_QUEUE_URL',

  /** The events that the stack sends. Unset when it sends none. */
  eventTypes: 'EVENT_TYPES',
  webhookQueueUrl: 'WEBHOOK_QUEUE_URL',
  busQueueUrl: 'BUS_QUEUE_URL',
  webhookUrl: 'WEBHOOK_URL',
  webhookSecretArn: 'WEBHOOK_SECRET_ARN',
  busArn: 'EVENT_BUS_ARN',

  /** Where clients connect. */
  socketUrl: 'SOCKET_URL',
  /** The Management API's endpoint. */
  callbackUrl: 'CALLBACK_URL',
  /** The HTTP API and the page, with no trailing slash. */
  publicUrl: 'PUBLIC_URL',

  issuer: 'OIDC_ISSUER',
  /** Optional: without it, the keys are found through the issuer's discovery document. */
  jwksUrl: 'OIDC_JWKS_URL',
  audiences: 'OIDC_AUDIENCES',
  adminClients: 'OIDC_ADMIN_CLIENTS',
  /** Set only for the stack's own Cognito pool: the origin of its sign-in pages. It turns on the `token_use` checks. */
  cognitoDomain: 'COGNITO_DOMAIN',
  /** The public client that the page signs in with. */
  pageClientId: 'OIDC_PAGE_CLIENT_ID',
  nameClaim: 'OIDC_NAME_CLAIM',
  emailClaim: 'OIDC_EMAIL_CLAIM',
  phoneClaim: 'OIDC_PHONE_CLAIM',
  /** The addresses, in lower case, whose invitations make accounts; and the Cognito pool that gets them. */
  owners: 'OWNERS',
  userPoolId: 'USER_POOL_ID',

  maxFriends: 'MAX_FRIENDS',
  fixesPerMinute: 'FIXES_PER_MINUTE',
  budgetPerMinute: 'BUDGET_PER_MINUTE',
  minMoveMeters: 'MIN_MOVE_METERS',
  historyHours: 'HISTORY_HOURS',
  shareCodeLength: 'SHARE_CODE_LENGTH',
  adminOnly: 'ADMIN_ONLY',
  /** The MapLibre style that the page loads. */
  mapStyleUrl: 'MAP_STYLE_URL',
  /** The origins that may embed the viewer page. */
  frameAncestors: 'FRAME_ANCESTORS',

  /** Each of these switches a notification channel on. */
  emailFrom: 'EMAIL_FROM',
  smsEnabled: 'SMS_ENABLED',
  apnsApplicationArn: 'APNS_APPLICATION_ARN',
  fcmApplicationArn: 'FCM_APPLICATION_ARN',
  /** Set only in a stack with servers: how long a function trusts that it is still the engine that serves. */
  engineCheckMs: 'ENGINE_CHECK_MS',
  /** Set only by the local runtime. Every web push then goes here, and none to a push service. */
  webPushRelayUrl: 'WEB_PUSH_RELAY_URL',
} as const;

/** What an always-on server gets beside those. */
export const SERVER_ENV = {
  /** `valkey://host:port`, or `valkeys://` for TLS. For a cluster, any of its nodes. */
  valkeyUrl: 'VALKEY_URL',
  /** Begins every key and channel, so that several deployments can share one Valkey. */
  valkeyPrefix: 'VALKEY_PREFIX',
  /** The address to listen on: 127.0.0.1 unless given. */
  host: 'SERVER_HOST',
  /** For sockets and HTTP. Either port is any free one unless given. */
  port: 'SERVER_PORT',
  /** For health checks and metrics. */
  statusPort: 'SERVER_STATUS_PORT',
  /** JSON that overrides some of `Limits` in server/server.ts. */
  limits: 'SERVER_LIMITS',
  /** Replaces any password in the URL, so that the URL need not be a secret. */
  valkeyPassword: 'VALKEY_PASSWORD',
  /** On ECS, the load balancer's target group, and how often to ask it whether this server is being taken out. */
  targetGroupArn: 'TARGET_GROUP_ARN',
  targetCheckMs: 'TARGET_CHECK_MS',
  /** How long a switch waits for the old engine to stop. Set it only where that has stopped already. */
  switchWaitMs: 'SWITCH_WAIT_MS',
} as const;

/** What can serve a stack: the Lambda functions, or the always-on servers. */
export const ENGINES = ['functions', 'servers'] as const;
export type Engine = (typeof ENGINES)[number];

/** How often each engine looks whether a switch has begun. */
export const ENGINE_CHECK_MS = 5000;

/** The `event` of the line in which a server logs its open sockets. The stack scales by it. */
export const SERVER_LOAD = 'load';

/** What a web push to the relay adds: where it would have gone, and what it says, in base64. */
export const WEB_PUSH_RELAY_HEADERS = { endpoint: 'relay-endpoint', payload: 'relay-payload' } as const;

/** The `event` of each log line that the stack turns into a metric. */
export const LOG_EVENTS = {
  /** A request or a job failed for a reason that is not the caller's. */
  fault: 'fault',
  pushFailed: 'push_failed',
  streamWriteFailed: 'stream_write_failed',
  badRecord: 'bad_record',
} as const;

/** An origin that may embed the viewer page. It has no character that could end a header or one of its directives. */
export const FRAME_ANCESTOR =
  /^(https:\/\/(\*\.[a-z\d-]+\.)?[a-z\d-]+(\.[a-z\d-]+)*|http:\/\/(localhost|127\.0\.0\.1))(:\d{1,5})?$/;

/** A server has one core by default. With V8's usual four helper threads, a garbage collection would take most of it. */
export const SERVER_NODE_FLAGS = '--v8-pool-size=1';
