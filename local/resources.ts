import * as z from 'zod';

/**
 * The resource types and properties that the runtime understands. Any other stops it: a property that it skipped could
 * change what a deployment does. Those listed in `ignoring` can't change what a handler or a client sees.
 */
const understood = <Shape extends z.ZodRawShape>(shape: Shape, ignoring = '') =>
  z.preprocess((properties) => {
    const ignored = ['Description', 'Tags', ...ignoring.split(/\s+/)];
    return Object.fromEntries(Object.entries(properties ?? {}).filter(([name]) => !ignored.includes(name)));
  }, z.strictObject(shape));

const list = z.union([z.string().transform((one) => [one]), z.array(z.string())]);

const statement = understood(
  {
    Effect: z.literal('Allow'),
    Action: list,
    Resource: list,
    Condition: z.strictObject({ StringEquals: z.record(z.string(), list) }).optional(),
  },
  'Sid',
);
export type Statement = z.infer<typeof statement>;

const policy = z.object({ Statement: z.array(statement) });

export const RESOURCES = {
  'AWS::DynamoDB::GlobalTable': understood(
    { AttributeDefinitions: z.array(z.unknown()), KeySchema: z.array(z.unknown()) },
    // Expired items stay, as they can for days on AWS.
    'BillingMode Replicas SSESpecification TimeToLiveSpecification WarmThroughput',
  ),
  'AWS::Kinesis::Stream': understood({}, 'RetentionPeriodHours ShardCount StreamEncryption StreamModeDetails'),
  'AWS::SQS::Queue': understood(
    {
      VisibilityTimeout: z.number().default(30),
      MessageRetentionPeriod: z.number().default(345_600),
      RedrivePolicy: z.object({ deadLetterTargetArn: z.string(), maxReceiveCount: z.number() }).optional(),
    },
    'SqsManagedSseEnabled ReceiveMessageWaitTimeSeconds',
  ),
  // A managed policy grants nothing here, so a role that relies on one fails rather than passes.
  'AWS::IAM::Role': understood({}, 'AssumeRolePolicyDocument ManagedPolicyArns'),
  'AWS::IAM::Policy': understood({ PolicyDocument: policy, Roles: z.array(z.string()) }, 'PolicyName'),
  'AWS::Lambda::Function': understood(
    {
      Handler: z.literal('index.handler'),
      Role: z.string(),
      Timeout: z.number().default(3),
      Environment: z.object({ Variables: z.record(z.string(), z.string()) }).default({ Variables: {} }),
    },
    'Architectures Code LoggingConfig MemorySize RecursiveLoop Runtime TracingConfig',
  ),
  'AWS::Lambda::Permission': understood({
    Action: z.literal('lambda:InvokeFunction'),
    FunctionName: z.string(),
    Principal: z.literal('apigateway.amazonaws.com'),
    SourceArn: z.string().default('*'),
  }),
  'AWS::Lambda::EventSourceMapping': understood(
    {
      EventSourceArn: z.string(),
      FunctionName: z.string(),
      BatchSize: z.number(),
      BisectBatchOnFunctionError: z.boolean().default(false),
      DestinationConfig: z.object({ OnFailure: z.object({ Destination: z.string() }) }).optional(),
      FunctionResponseTypes: z.array(z.literal('ReportBatchItemFailures')).default([]),
      MaximumRetryAttempts: z.number().default(-1),
      ScalingConfig: z.object({ MaximumConcurrency: z.number() }).optional(),
    },
    'MaximumBatchingWindowInSeconds MetricsConfig ParallelizationFactor StartingPosition',
  ),
  // With only the routes below, a message goes to `$default` whatever the selection expression says.
  'AWS::ApiGatewayV2::Api': understood(
    { ProtocolType: z.enum(['HTTP', 'WEBSOCKET']) },
    'Name RouteSelectionExpression',
  ),
  'AWS::ApiGatewayV2::Stage': understood(
    { ApiId: z.string(), StageName: z.string(), AutoDeploy: z.literal(true) },
    'AccessLogSettings DefaultRouteSettings',
  ),
  'AWS::ApiGatewayV2::Integration': understood({
    ApiId: z.string(),
    IntegrationType: z.literal('AWS_PROXY'),
    IntegrationUri: z.string(),
    PayloadFormatVersion: z.literal('2.0').optional(),
    TimeoutInMillis: z.number().optional(),
  }),
  'AWS::ApiGatewayV2::Route': understood({
    ApiId: z.string(),
    AuthorizationType: z.literal('NONE').optional(),
    RouteKey: z.enum(['$connect', '$disconnect', '$default']),
    Target: z.string(),
  }),
};

/** Types with no part in a local run. The queue policies only insist on TLS. */
export const IGNORED_TYPES = ['AWS::CDK::Metadata', 'AWS::Logs::LogGroup', 'AWS::SQS::QueuePolicy'];

export type ResourceType = keyof typeof RESOURCES;
export type Declared<Type extends ResourceType> = z.infer<(typeof RESOURCES)[Type]> & { id: string };
