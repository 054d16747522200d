import * as schemas from '../../../protocol/reservations.ts';
import { userIdParam } from '../../../protocol/values.ts';
import { asAdminForUser, asUser, unlessAdminOnly } from '../../core/http/guards.ts';
import { type Guard, route } from '../../core/http/route.ts';
import type { User } from '../../core/users/profile.ts';
import { cancelReservation, listReservations, makeReservation, moveReservation } from './reserve.ts';

interface Access {
  path: string;
  whose: string;
  reader: Guard<User>;
  writer: Guard<User>;
  /** The path's parameters that name the user. */
  owner?: typeof userIdParam;
}

function routesFor({ path, whose, reader, writer, owner }: Access) {
  const params = owner?.extend(schemas.reservationParam.shape) ?? schemas.reservationParam;
  const one = { path: `${path}/{reservation_id}`, params };
  return [
    route({
      method: 'POST',
      path,
      params: owner,
      summary: `Add to ${whose} reservations, with reminders 15 and 3 minutes before the end`,
      guard: writer,
      body: schemas.newReservation,
      status: 201,
      response: schemas.reservation,
      handle: ({ ctx, caller, body, arrivedAt }) =>
        makeReservation(ctx, caller.key, { ...body, userId: caller.id }, arrivedAt),
    }),
    route({
      method: 'GET',
      path,
      params: owner,
      summary: `List ${whose} open reservations`,
      guard: reader,
      response: schemas.reservationList,
      handle: ({ ctx, caller }) => listReservations(ctx, caller.key),
    }),
    route({
      method: 'PATCH',
      ...one,
      summary: `Move the end of one of ${whose} reservations, and its reminders`,
      guard: writer,
      body: schemas.reservationMove,
      response: schemas.reservation,
      handle: ({ ctx, caller, params, body }) => moveReservation(ctx, caller.key, params.reservation_id, body.ends_at),
    }),
    route({
      method: 'DELETE',
      ...one,
      summary: `Cancel one of ${whose} reservations`,
      guard: writer,
      handle: ({ ctx, caller, params }) => cancelReservation(ctx, caller.key, params.reservation_id),
    }),
  ];
}

export const routes = [
  ...routesFor({
    path: '/v1/reservations',
    whose: 'my',
    reader: asUser,
    writer: unlessAdminOnly('reservations', asUser),
  }),
  ...routesFor({
    path: '/v1/admin/users/{id}/reservations',
    whose: "a user's",
    reader: asAdminForUser,
    writer: asAdminForUser,
    owner: userIdParam,
  }),
];
