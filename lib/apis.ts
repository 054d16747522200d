import { CfnOutput, Stack, Validations } from 'aws-cdk-lib';
import * as gateway from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration, WebSocketLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import type { IApplicationLoadBalancer } from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import { CfnRecordSet } from 'aws-cdk-lib/aws-route53';
import { Construct } from 'constructs';
import type { Handler } from './function.ts';
import type { Options } from './options.ts';

/** The WebSocket API and the HTTP API. Each hands every request to one function, which routes and authenticates it. */
export class Apis extends Construct {
  readonly socketStage: gateway.WebSocketStage;
  readonly httpStage: gateway.HttpStage;
  readonly socketUrl: string;
  readonly publicUrl: string;
  private readonly callbackUrl: string;
  private lastDomain?: gateway.DomainName;
  /** For each host name, its DNS record or else the output that says what its CNAME must be. */
  private readonly pointers: (CfnRecordSet | CfnOutput)[] = [];

  constructor(scope: Construct, handlers: { socket: Handler; http: Handler }, { domain, urls, throttle }: Options) {
    super(scope, 'Apis');
    const { stackName } = Stack.of(this);
    const stageProps = {
      autoDeploy: true,
      throttle: { rateLimit: throttle.ratePerSecond, burstLimit: throttle.burst },
    };

    const route = (id: string) => ({ integration: new WebSocketLambdaIntegration(id, handlers.socket.fn) });
    const webSocketApi = new gateway.WebSocketApi(this, 'Socket', {
      apiName: `${stackName}-socket`,
      routeSelectionExpression: '$request.body.type',
      connectRouteOptions: route('Connect'),
      disconnectRouteOptions: route('Disconnect'),
      defaultRouteOptions: route('Message'),
    });
    this.socketStage = new gateway.WebSocketStage(this, 'SocketStage', {
      ...stageProps,
      webSocketApi,
      stageName: 'live',
      domainMapping: this.mapDomain('socket', domain),
    });

    const httpApi = new gateway.HttpApi(this, 'Http', {
      apiName: `${stackName}-http`,
      defaultIntegration: new HttpLambdaIntegration('Request', handlers.http.fn),
      createDefaultStage: false,
    });
    this.httpStage = new gateway.HttpStage(this, 'HttpStage', {
      ...stageProps,
      httpApi,
      domainMapping: this.mapDomain('http', domain),
    });

    this.publicUrl =
      fillUrl(urls.public, this.httpStage) ?? (domain?.http ? `https://${domain.http}` : httpApi.apiEndpoint);
    this.socketUrl =
      fillUrl(urls.socket, this.socketStage) ?? (domain?.socket ? `wss://${domain.socket}` : this.socketStage.url);
    // API Gateway's own host name works with or without a custom domain, and before its DNS record exists.
    this.callbackUrl = fillUrl(urls.callback, this.socketStage) ?? this.socketStage.callbackUrl;

    Validations.of(this).acknowledge(
      {
        id: 'AwsSolutions-APIG1',
        reason: 'Paths and query strings hold coordinates and credentials, and socket logs need an account-wide role.',
      },
      {
        id: 'AwsSolutions-APIG4',
        reason: 'The functions authenticate every caller: no gateway authorizer covers all the kinds of credential.',
      },
    );
  }

  grantPush(handler: Handler): void {
    const { api, stageName } = this.socketStage;
    const connections = Stack.of(this).formatArn({
      service: 'execute-api',
      resource: api.apiId,
      resourceName: `${stageName}/*/@connections/*`,
    });
    handler.allow('execute-api', ['ManageConnections'], connections, {
      reason: 'Connection IDs are made at run time.',
    });
    handler.configure({ callbackUrl: this.callbackUrl });
  }

  /** Sends both host names to the load balancer, once the servers are up. The APIs stay, for the way back. */
  leaveTo(servers: Construct, balancer: IApplicationLoadBalancer): void {
    const { loadBalancerDnsName: dnsName, loadBalancerCanonicalHostedZoneId: hostedZoneId } = balancer;
    for (const pointer of this.pointers) {
      if (pointer instanceof CfnOutput) pointer.value = dnsName;
      else {
        pointer.aliasTarget = { dnsName, hostedZoneId };
        pointer.node.addDependency(servers);
      }
    }
  }

  private mapDomain(api: 'http' | 'socket', domain: Options['domain']): gateway.DomainMappingOptions | undefined {
    const name = domain?.[api];
    if (!name) return undefined;

    const scope = new Construct(this, api === 'http' ? 'HttpDomain' : 'SocketDomain');
    const domainName = new gateway.DomainName(scope, 'Name', {
      domainName: name,
      certificate: Certificate.fromCertificateArn(scope, 'Certificate', domain.certificateArn),
    });
    // API Gateway creates or deletes one domain name in 30 s, and CloudFormation would ask for both at once.
    if (this.lastDomain) domainName.node.addDependency(this.lastDomain);
    this.lastDomain = domainName;
    const { hostedZoneId } = domain;
    const aliasTarget = { dnsName: domainName.regionalDomainName, hostedZoneId: domainName.regionalHostedZoneId };
    this.pointers.push(
      hostedZoneId
        ? new CfnRecordSet(scope, 'Record', { hostedZoneId, name, type: 'A', aliasTarget })
        : new CfnOutput(scope, 'Target', { value: aliasTarget.dnsName, description: `The CNAME for ${name}` }),
    );
    return { domainName };
  }
}

function fillUrl(pattern: string | undefined, { api, stageName }: gateway.WebSocketStage | gateway.HttpStage) {
  return pattern?.replace(/\/+$/, '').replaceAll('{apiId}', api.apiId).replaceAll('{stage}', stageName);
}
