import { fileURLToPath } from 'node:url';
import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { ENV, type FunctionName } from '../lambdas/platform/names.ts';
import { addGrant, type Grant } from './grant.ts';

// This file runs as lib/function.ts or inside dist/cdk.js: either way, one folder below the package.
export const DIST = new URL('../dist/', import.meta.url);

/** API Gateway waits 29 s at most. Memory also buys CPU, which fan-out and zone geometry use. */
const SIZES: Record<FunctionName, { timeoutSeconds: number; memoryMegabytes: number }> = {
  socket: { timeoutSeconds: 29, memoryMegabytes: 512 },
  http: { timeoutSeconds: 29, memoryMegabytes: 1024 },
  history: { timeoutSeconds: 60, memoryMegabytes: 256 },
  events: { timeoutSeconds: 60, memoryMegabytes: 256 },
  timers: { timeoutSeconds: 30, memoryMegabytes: 512 },
};

type Settings = { [Name in keyof typeof ENV]?: string | number | readonly string[] };

/** One prebuilt handler with its own log group, and a role that starts with no other access. */
export class Handler extends Construct {
  readonly fn: lambda.Function;
  /** All that it has been granted and told, for the servers that take over its work. */
  readonly grants: Grant[] = [];
  readonly environment: Record<string, string> = {};
  private readonly role: Role;

  constructor(
    scope: Construct,
    readonly name: FunctionName,
    logRetentionDays: number,
  ) {
    super(scope, `${name.charAt(0).toUpperCase()}${name.slice(1)}Function`);

    const logGroup = new LogGroup(this, 'Logs', { retention: logRetentionDays, removalPolicy: RemovalPolicy.DESTROY });
    this.role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    this.fn = new lambda.Function(this, 'Default', {
      description: `nearby-friends: ${name}`,
      code: lambda.Code.fromAsset(fileURLToPath(new URL(`lambdas/${name}`, DIST))),
      handler: 'index.handler',
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.ARM_64,
      timeout: Duration.seconds(SIZES[name].timeoutSeconds),
      memorySize: SIZES[name].memoryMegabytes,
      role: this.role,
      logGroup,
      loggingFormat: lambda.LoggingFormat.JSON,
      // Lambda's start and report lines would cost more than the requests that they describe.
      systemLogLevelV2: lambda.SystemLogLevel.WARN,
      // A long timer re-queues itself every 15 minutes, which Lambda would stop as a runaway loop after 16 hops.
      recursiveLoop: name === 'timers' ? lambda.RecursiveLoop.ALLOW : undefined,
    });
    (this.fn.node.defaultChild as lambda.CfnFunction).addMetadata('nearby-friends:function', name);
    this.allow('logs', ['CreateLogStream', 'PutLogEvents'], logGroup.logGroupArn);

    Validations.of(this.fn).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'The handlers are bundled for Node 24, a long-term release, and must not change runtime unasked.',
    });
  }

  allow(service: string, actions: readonly string[], resource: string, details?: Pick<Grant, 'conditions' | 'reason'>) {
    const grant = { service, actions, resource, ...details };
    this.grants.push(grant);
    addGrant(this, this.role, grant);
  }

  /** Sets environment variables, leaving out those with no value. */
  configure(settings: Settings): void {
    for (const [name, setting] of Object.entries(settings)) {
      const value = String(setting ?? '');
      if (!value) continue;
      const variable = ENV[name as keyof Settings];
      this.environment[variable] = value;
      this.fn.addEnvironment(variable, value);
    }
  }
}
