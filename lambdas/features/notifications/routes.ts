import { AppError } from '../../../protocol/errors.ts';
import * as schemas from '../../../protocol/notifications.ts';
import { asReportingUser, asUser } from '../../core/http/guards.ts';
import { route } from '../../core/http/route.ts';
import { ensureProfile } from '../../core/users/change-profile.ts';
import { browsers, checkSubscription } from './browsers.ts';
import { settingsOf } from './choices.ts';
import { readContacts } from './contacts.ts';
import { openPhone, phones } from './phones.ts';
import { receiverIdOf } from './receivers.ts';
import { addReceiver, changeNotifications } from './settings.ts';

export const routes = [
  route({
    method: 'GET',
    path: '/v1/user/notifications',
    summary: 'The notifications that I have chosen',
    guard: asUser,
    response: schemas.notificationSettings,
    handle: async ({ ctx, caller }) => settingsOf(await readContacts(ctx, caller.key), caller.profile),
  }),
  route({
    method: 'PUT',
    path: '/v1/user/notifications',
    summary: 'Change any of my notifications',
    guard: asUser,
    body: schemas.notificationChange,
    response: schemas.notificationSettings,
    handle: ({ ctx, caller, body }) => changeNotifications(ctx, caller.key, caller.token, body),
  }),
  route({
    method: 'PUT',
    path: '/v1/user/push/{token}',
    summary: "Send my pushes to this phone, and nobody else's",
    guard: asUser,
    params: schemas.newPushTokenParam,
    body: schemas.pushRegistration,
    handle: async ({ ctx, caller, params: { token }, body }) =>
      addReceiver(ctx, phones, token, await openPhone(ctx, caller.key, token, body.platform)),
  }),
  route({
    method: 'DELETE',
    path: '/v1/user/push/{token}',
    summary: 'Stop my pushes to this phone',
    guard: asUser,
    params: schemas.pushTokenParam,
    handle: ({ ctx, caller, params }) => phones.drop(ctx, caller.key, receiverIdOf(params.token)),
  }),
  route({
    method: 'PUT',
    path: '/v1/user/web-push',
    summary: "Send my alerts to this browser, and nobody else's",
    guard: asReportingUser,
    query: schemas.webPushQuery,
    body: schemas.webPushSubscription,
    async handle({ ctx, caller, query, body }) {
      if (!caller.profile.id) {
        if (query.renew) throw new AppError('not_found', "This user's data was erased, and with it this subscription.");
        await ensureProfile(ctx, caller, caller.token, true);
      }
      checkSubscription(body);
      await addReceiver(ctx, browsers, body.endpoint, { userKey: caller.key, ...body });
    },
  }),
  route({
    method: 'DELETE',
    path: '/v1/user/web-push',
    summary: 'Stop my alerts to this browser',
    guard: asUser,
    body: schemas.webPushEndpoint,
    handle: ({ ctx, caller, body }) => browsers.drop(ctx, caller.key, receiverIdOf(body.endpoint)),
  }),
];
