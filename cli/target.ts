import { type Command, Option } from 'commander';
import { DEMO_USERS } from '../client/demo-users.ts';
import { Http } from '../client/http.ts';
import {
  type AdminClient,
  type Client,
  createAdminClient,
  createClient,
  hasCode,
  type TokenSource,
} from '../client/node.ts';
import { expiryOf } from '../client/token.ts';
import { UsageError } from './output.ts';

/** Which backend a command talks to, and as whom. */
export interface Target {
  url: string;
  token?: string;
  user?: string;
}

export const DEFAULT_PORT = 4000;
export const LOCAL_URL = `http://127.0.0.1:${DEFAULT_PORT}`;
export const ADMIN_CLAIMS = { scope: 'nearby/admin' };

function baseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new UsageError(`--url must start with http:// or https://, like ${LOCAL_URL} or the stack's ApiUrl.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export const urlOption = () =>
  new Option('--url <url>', "the local runtime's address, or a stack's ApiUrl")
    .env('NEARBY_FRIENDS_URL')
    .default(LOCAL_URL)
    .argParser(baseUrl);

export const withUserOptions = (command: Command) =>
  command
    .addOption(urlOption())
    .addOption(new Option('--token <token>', "a user's token, for a deployment").env('NEARBY_FRIENDS_TOKEN'))
    .option('--user <id>', 'who to be on the local runtime, in place of a token (default: you)');

export const withAdminOptions = (command: Command) =>
  command
    .addOption(urlOption())
    .addOption(new Option('--token <token>', "an admin's token, for a deployment").env('NEARBY_FRIENDS_ADMIN_TOKEN'));

export const isLoopback = (url: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);

/** Only the local runtime hands out tokens. */
export async function localToken(url: string, claims: Record<string, unknown>): Promise<string> {
  const notLocal = new UsageError(`${url} is not a local runtime, so it makes no tokens. Pass one with --token.`);
  if (!isLoopback(url)) throw notLocal;
  try {
    return (await new Http({ url }).json<{ token: string }>('POST', '/dev/token', { body: claims })).token;
  } catch (error) {
    throw hasCode(error, 'not_found') ? notLocal : error;
  }
}

function localTokens(url: string, claims: Record<string, unknown>): TokenSource {
  let token = '';
  return async ({ refresh }) => {
    if (refresh || (expiryOf(token) ?? 0) <= Date.now() / 1000) token = await localToken(url, claims);
    return token;
  };
}

export function userClaims(id: string) {
  if (!id) throw new UsageError('The user ID is empty. Give one, such as sam.');
  return { sub: id, name: DEMO_USERS.find((user) => user.id === id)?.name ?? id };
}

export const localClient = (url: string, userId: string): Client =>
  createClient({ url, token: localTokens(url, userClaims(userId)) });

/** Tokens are often pasted with their header's first word, or with a line end. */
function givenToken(text: string): string {
  const token = text.trim().replace(/^Bearer\s+/i, '');
  if (!/^[!-~]+$/.test(token)) throw new UsageError('--token must be one token, with no spaces or line breaks in it.');
  return token;
}

/** Whether the command acts as a made-up user of the local runtime. `--user` wins over a token in the environment. */
export const isLocalUser = ({ token, user }: Target) => user !== undefined || token === undefined;

export const userClient = (target: Target): Client =>
  isLocalUser(target)
    ? localClient(target.url, target.user ?? DEMO_USERS[0].id)
    : createClient({ url: target.url, token: givenToken(target.token ?? '') });

export const adminClient = ({ url, token }: Target): AdminClient =>
  createAdminClient({ url, token: token === undefined ? localTokens(url, ADMIN_CLAIMS) : givenToken(token) });
