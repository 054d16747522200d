import { SESv2Client } from '@aws-sdk/client-sesv2';
import { SNSClient } from '@aws-sdk/client-sns';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { World, WorldSocket } from '../lambdas/world.ts';

const { privateKey, publicKey } = await generateKeyPair('EdDSA');
const jwks = JSON.stringify({ keys: [await exportJWK(publicKey)] });
const SNS = 'arn:aws:sns:us-east-1:123456789012';

/** A time on Monday 1 June 2026, UTC, in epoch seconds. */
export const at = (time: string) => Date.parse(`2026-06-01T${time}Z`) / 1000;

/** A `World` with an admin client and every notification channel. What SNS and SES would send lands in `sent`. */
export async function openDeployment() {
  const world = await World.open();
  const { config } = world.ctx;
  Object.assign(config, {
    oidc: { ...config.oidc, jwksUrl: `data:application/json,${encodeURIComponent(jwks)}`, adminClients: ['backend'] },
    channels: {
      ...config.channels,
      emailFrom: 'reminders@example.com',
      sms: true,
      apnsApplicationArn: `${SNS}:app/APNS/app`,
      fcmApplicationArn: `${SNS}:app/GCM/app`,
    },
  });

  const token = (claims: object) =>
    new SignJWT({ iss: config.oidc.issuer, aud: 'app', exp: 2 ** 32, ...claims })
      .setProtectedHeader({ alg: 'EdDSA' })
      .sign(privateKey);
  const withHeaders = (headers: Record<string, string>) => (method: string, path: string, body?: unknown) =>
    world.request(method, path, body, headers);
  const withToken = (bearer: string) => withHeaders({ authorization: `Bearer ${bearer}` });
  const withClaims = (claims: object) => async (method: string, path: string, body?: unknown) =>
    withToken(await token(claims))(method, path, body);

  return {
    world,
    ...standInForSnsAndSes(),
    token,
    withHeaders,
    withToken,
    as: (sub: string, claims: object = {}) => withClaims({ sub, ...claims }),
    admin: withClaims({ client_id: 'backend', scope: 'nearby/admin' }),
    anyone: withHeaders({}),
    /** Runs the timers that are due by then. */
    waitUntil: (time: string) => world.wait(at(time) * 1000 - world.now),
    /** A socket that the gateway holds open under this ID. No handler runs. */
    holdSocket(id: string) {
      const socket = Object.assign(new WorldSocket(world), { id });
      world.sockets.set(id, socket);
      return socket;
    },
  };
}

/** A copy in which `replace` has had its say on every value. It returns nothing to leave one alone. */
export function mapValues(value: any, replace: (value: any) => unknown): any {
  const replaced = value && replace(value);
  if (replaced) return replaced;
  if (Array.isArray(value)) return value.map((each) => mapValues(each, replace));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, mapValues(each, replace)]));
}

export const encodeBinary = (value: any) =>
  value instanceof Uint8Array && { $base64: Buffer.from(value).toString('base64') };
export const decodeBinary = (value: any) => value.$base64 && new Uint8Array(Buffer.from(value.$base64, 'base64'));

function standInForSnsAndSes() {
  const sent: { to: string; text: string }[] = [];
  /** The push tokens whose endpoints were deleted. */
  const deletedPhones: string[] = [];
  const pushTokenIn = (endpointArn: string) => endpointArn.split('/').at(-1)!;
  const answers = {
    CreatePlatformEndpointCommand: ({ PlatformApplicationArn, Token }) => ({
      EndpointArn: `${PlatformApplicationArn.replace(':app/', ':endpoint/')}/${Token}`,
    }),
    GetEndpointAttributesCommand: ({ EndpointArn }) => ({
      Attributes: { Token: pushTokenIn(EndpointArn), Enabled: 'true' },
    }),
    DeleteEndpointCommand: ({ EndpointArn }) => deletedPhones.push(pushTokenIn(EndpointArn)),
    PublishCommand: ({ PhoneNumber, TargetArn, Message }) =>
      sent.push(
        PhoneNumber
          ? { to: PhoneNumber, text: Message }
          : { to: pushTokenIn(TargetArn), text: JSON.parse(Message).default },
      ),
    SendEmailCommand: ({ Destination, Content }) =>
      sent.push({ to: Destination.ToAddresses[0], text: Content.Simple.Body.Text.Data }),
  };
  for (const { prototype } of [SNSClient, SESv2Client]) {
    prototype.send = async (command: any) => answers[command.constructor.name](command.input);
  }
  return { sent, deletedPhones };
}
