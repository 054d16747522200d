import { fileURLToPath } from 'node:url';
import { Duration, Stack, Stage, Validations } from 'aws-cdk-lib';
import * as ecs from 'aws-cdk-lib/aws-ecs';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import { SERVER_ENV, SERVER_NODE_FLAGS } from '../../lambdas/platform/names.ts';
import { DIST } from '../function.ts';
import { addGrant, type Grant } from '../grant.ts';
import { PORTS } from './balancer.ts';
import { BUNDLE_EXTENSION, LOADER, packBundle } from './bundle.ts';
import type { ServerOptions } from './options.ts';

const FOLDER = '/app';
export const CONTAINER = 'server';
export const COMMAND = ['node', `${FOLDER}/index.mjs`];

interface Setup {
  environment: Record<string, string>;
  password: ecs.Secret;
  logGroup: ILogGroup;
}

/** One container fetches and checks the bundle. The server then runs it, unprivileged and with nothing writable. */
export class ServerTask extends ecs.FargateTaskDefinition {
  constructor(scope: Construct, { environment, password, logGroup }: Setup, options: ServerOptions) {
    super(scope, 'Task', {
      cpu: options.cpu,
      memoryLimitMiB: options.memoryMiB,
      runtimePlatform: {
        cpuArchitecture: ecs.CpuArchitecture.ARM64,
        operatingSystemFamily: ecs.OperatingSystemFamily.LINUX,
      },
      volumes: [{ name: 'bundle' }],
    });
    const { region } = Stack.of(this);
    const { path, sha256 } = packBundle(fileURLToPath(new URL('server', DIST)), Stage.of(this)?.outdir ?? '.');
    const bundle = new Asset(this, 'Bundle', { path });
    this.allow({
      service: 's3',
      actions: ['GetObject'],
      resource: bundle.bucket.arnForObjects(`*${BUNDLE_EXTENSION}`),
      reason: "During a deployment or its rollback, the previous release's tasks must still be able to start.",
    });

    const common = {
      image: ecs.ContainerImage.fromRegistry(options.image),
      readonlyRootFilesystem: true,
      // Blocking, a slow CloudWatch would hold up every socket.
      logging: ecs.LogDrivers.awsLogs({ logGroup, streamPrefix: 'tasks', mode: ecs.AwsLogDriverMode.NON_BLOCKING }),
    };
    const server = this.addContainer(CONTAINER, {
      ...common,
      command: COMMAND,
      user: 'node',
      portMappings: Object.values(PORTS).map((containerPort) => ({ containerPort })),
      environment: {
        ...environment,
        [SERVER_ENV.host]: '0.0.0.0',
        [SERVER_ENV.port]: String(PORTS.api),
        [SERVER_ENV.statusPort]: String(PORTS.status),
        // Node would size its heap by the host's memory, and sockets' buffers lie outside the heap.
        NODE_OPTIONS: `--max-old-space-size=${Math.floor(options.memoryMiB * 0.6)} ${SERVER_NODE_FLAGS}`,
      },
      secrets: { [SERVER_ENV.valkeyPassword]: password },
      // The most that Fargate allows. It is for a task that is stopped without being deregistered first.
      stopTimeout: Duration.minutes(2),
    });
    const loader = this.addContainer('loader', {
      ...common,
      essential: false,
      command: ['node', '-e', LOADER, bundle.httpUrl, sha256, region, FOLDER],
    });
    loader.addMountPoints({ sourceVolume: 'bundle', containerPath: FOLDER, readOnly: false });
    server.addMountPoints({ sourceVolume: 'bundle', containerPath: FOLDER, readOnly: true });
    server.addContainerDependencies({ container: loader, condition: ecs.ContainerDependencyCondition.SUCCESS });

    Validations.of(this).acknowledge({
      id: 'AwsSolutions-ECS2',
      reason:
        'The variables are those of the functions, and none is secret. The one password comes from Secrets Manager.',
    });
  }

  allow(grant: Grant): void {
    addGrant(this, this.taskRole, grant);
  }
}
