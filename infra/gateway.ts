import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { HttpApi, type CfnStage } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import { acknowledge } from './acknowledge.ts';
import type { Settings } from './settings.ts';

export function createGateway(
  scope: Construct,
  handler: IFunction,
  { logRetention, requestsPerSecond }: Settings,
): HttpApi {
  const { stackName } = Stack.of(scope);
  const api = new HttpApi(scope, 'Api', {
    apiName: stackName,
    defaultIntegration: new HttpLambdaIntegration('Router', handler),
  });
  const logs = new LogGroup(api, 'Logs', {
    logGroupName: `/aws/vendedlogs/apigateway/${stackName}`,
    retention: logRetention,
    removalPolicy: RemovalPolicy.DESTROY,
  });
  const logged = ['requestId', 'requestTime', 'httpMethod', 'path', 'status', 'identity.sourceIp'].map((name) => [
    name,
    `$context.${name}`,
  ]);
  const stage = api.defaultStage?.node.defaultChild as CfnStage;
  stage.accessLogSettings = { destinationArn: logs.logGroupArn, format: JSON.stringify(Object.fromEntries(logged)) };
  stage.defaultRouteSettings = { throttlingRateLimit: requestsPerSecond, throttlingBurstLimit: 2 * requestsPerSecond };
  acknowledge(api, {
    APIG4:
      'The router checks the API key, so a wrong key gets a problem document and a revoked key stops working at once.',
  });
  return api;
}
