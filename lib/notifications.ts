import { Stack } from 'aws-cdk-lib';
import type { Handler } from './function.ts';
import type { Options } from './options.ts';

type Channels = Options['notifications'];

/** Tells a function which channels the stack has. */
export function configureChannels(handler: Handler, { sms, ...channels }: Channels): void {
  handler.configure({ ...channels, smsEnabled: sms ? 'true' : undefined });
}

const hasPush = ({ apnsApplicationArn, fcmApplicationArn }: Channels) =>
  Boolean(apnsApplicationArn ?? fcmApplicationArn);

const NO_SNS_RESOURCE = { reason: 'In IAM, SNS has no resource type for a phone number or a push endpoint.' };

export function grantRegisterPhones(handler: Handler, channels: Channels): void {
  const actions = ['CreatePlatformEndpoint', 'GetEndpointAttributes', 'SetEndpointAttributes', 'DeleteEndpoint'];
  if (hasPush(channels)) handler.allow('sns', actions, '*', NO_SNS_RESOURCE);
}

export function grantSend(handler: Handler, channels: Channels): void {
  if (channels.emailFrom) {
    const reasons = {
      identity: "The sender may be verified by address or by domain, and the sandbox also checks each recipient's.",
      'configuration-set': "SES also checks the sender's default configuration set, which the stack can't know.",
    };
    const conditions = { StringEquals: { 'ses:FromAddress': channels.emailFrom } };
    for (const [resource, reason] of Object.entries(reasons)) {
      const pattern = Stack.of(handler).formatArn({ service: 'ses', resource, resourceName: '*' });
      handler.allow('ses', ['SendEmail'], pattern, { reason, conditions });
    }
  }
  if (hasPush(channels)) handler.allow('sns', ['Publish', 'DeleteEndpoint'], '*', NO_SNS_RESOURCE);
  else if (channels.sms) handler.allow('sns', ['Publish'], '*', NO_SNS_RESOURCE);
}
