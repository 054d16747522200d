import * as z from 'zod';
import { anyOf, type Role, roleOf } from './iam.ts';
import { arnOf } from './names.ts';
import { type Declared, IGNORED_TYPES, RESOURCES, type ResourceType } from './resources.ts';
import { nameIn, resolverFor, type Template, type Urls, unsupported } from './template.ts';

export interface FunctionSpec {
  name: string;
  timeoutMs: number;
  environment: Record<string, string>;
  role: Role;
}

export interface Route {
  key: string;
  functionName: string;
  timeoutMs: number;
  /** Whether a Lambda permission lets the gateway invoke the function from this route. */
  permitted: boolean;
}

export interface Api {
  id: string;
  stage: string;
  routes: Map<string, Route>;
}

export type EventSource = Declared<'AWS::Lambda::EventSourceMapping'> & { functionName: string };
export type Stack = ReturnType<typeof readStack>;

/** What Lambda checks a function's role for before it creates an event source mapping. */
const POLLER_ACTIONS = {
  kinesis: ['kinesis:GetRecords', 'kinesis:GetShardIterator', 'kinesis:ListShards'],
  sqs: ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'],
};

function lookupIn(template: Template, urls: Urls) {
  const resolve = resolverFor(template, urls);
  const declared = Object.entries(template.Resources)
    .filter(([, { Type }]) => !IGNORED_TYPES.includes(Type))
    .map(([id, { Type, Properties }]) => {
      if (!(Type in RESOURCES)) throw unsupported(`${id} is an ${Type}`);
      // A function's code comes from dist/, and a stream's encryption depends on conditions that only AWS can test.
      const { Code, StreamEncryption, ...properties } = Properties ?? {};
      const parsed = RESOURCES[Type as ResourceType].safeParse(resolve(properties));
      if (!parsed.success) throw unsupported(`in ${id}, ${z.prettifyError(parsed.error)}`);
      return { Type, resource: { ...parsed.data, id } };
    });
  return <Type extends ResourceType>(type: Type) =>
    declared.filter(({ Type }) => Type === type).map(({ resource }) => resource as Declared<Type>);
}

function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw unsupported(`it lacks ${what}`);
  return value;
}

/** Reads from a synthesised template all that the runtime runs, and throws on what it doesn't understand. */
export function readStack(template: Template, urls: Urls) {
  const all = lookupIn(template, urls);

  const functionsById = new Map(
    all('AWS::Lambda::Function').map((lambda): [string, FunctionSpec] => {
      const label = template.Resources[lambda.id]?.Metadata?.['nearby-friends:function'];
      const name = String(required(label, `the metadata that names ${lambda.id}`));
      const statements = all('AWS::IAM::Policy')
        .filter(({ Roles }) => Roles.includes(nameIn(lambda.Role)))
        .flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
      const role = roleOf(name, statements);
      return [lambda.id, { name, timeoutMs: lambda.Timeout * 1000, environment: lambda.Environment.Variables, role }];
    }),
  );
  const functionAt = (reference: string) =>
    required(functionsById.get(nameIn(reference.replace(/\/invocations$/, ''))), `the function ${reference}`);

  function readApi(protocol: 'HTTP' | 'WEBSOCKET'): Api {
    const api = required(
      all('AWS::ApiGatewayV2::Api').find(({ ProtocolType }) => ProtocolType === protocol),
      `an API for ${protocol}`,
    );
    const ofApi = ({ ApiId }: { ApiId: string }) => ApiId === api.id;
    const stage = required(all('AWS::ApiGatewayV2::Stage').find(ofApi), `a stage for ${api.id}`).StageName;
    const routes = all('AWS::ApiGatewayV2::Route')
      .filter(ofApi)
      .map(({ RouteKey: key, Target }): Route => {
        const integration = required(
          all('AWS::ApiGatewayV2::Integration').find(({ id }) => id === nameIn(Target)),
          Target,
        );
        const target = functionAt(integration.IntegrationUri);
        const sourceArn = arnOf('execute-api', `${api.id}/${stage}/${key}`);
        return {
          key,
          functionName: target.name,
          timeoutMs: integration.TimeoutInMillis ?? (protocol === 'HTTP' ? 30_000 : 29_000),
          permitted: all('AWS::Lambda::Permission').some(
            ({ FunctionName, SourceArn }) => functionAt(FunctionName) === target && anyOf([SourceArn]).test(sourceArn),
          ),
        };
      });
    return { id: api.id, stage, routes: new Map(routes.map((route) => [route.key, route])) };
  }

  const eventSources = all('AWS::Lambda::EventSourceMapping').map((mapping): EventSource => {
    const { name, role } = functionAt(mapping.FunctionName);
    const resource = mapping.EventSourceArn;
    const actions = POLLER_ACTIONS[resource.startsWith('arn:aws:sqs:') ? 'sqs' : 'kinesis'];
    const onFailure = mapping.DestinationConfig?.OnFailure.Destination;
    const refusal = [
      ...actions.map((action) => role({ action, resource })),
      onFailure && role({ action: 'sqs:SendMessage', resource: onFailure }),
    ].find(Boolean);
    if (refusal) throw new Error(`${mapping.id} would fail to deploy. ${refusal}`);
    return { ...mapping, functionName: name };
  });
  const withConsumer = <T extends { id: string }>(source: T) => ({
    ...source,
    consumer: eventSources.find(({ EventSourceArn }) => nameIn(EventSourceArn) === source.id),
  });

  return {
    functions: [...functionsById.values()],
    tables: all('AWS::DynamoDB::GlobalTable'),
    streams: all('AWS::Kinesis::Stream').map(withConsumer),
    queues: all('AWS::SQS::Queue').map(withConsumer),
    httpApi: readApi('HTTP'),
    socketApi: readApi('WEBSOCKET'),
  };
}
