import * as z from 'zod';
import * as schemas from '../../../protocol/couriers.ts';
import { asAdmin } from '../../core/http/guards.ts';
import { route } from '../../core/http/route.ts';
import { createCourier, getCourier, listCouriers } from './couriers.ts';
import { deleteCourier } from './delete.ts';

const courierParam = z.object({ id: z.string().describe('The `courier_id`.') });

export const routes = [
  route({
    method: 'POST',
    path: '/v1/admin/couriers',
    summary: 'Add a courier, with one source ID for all their sessions',
    guard: asAdmin,
    body: schemas.newCourier,
    status: 201,
    response: schemas.createdCourier,
    handle: ({ ctx, body }) => createCourier(ctx, body),
  }),
  route({
    method: 'GET',
    path: '/v1/admin/couriers',
    summary: 'The couriers, with their positions and open sessions',
    guard: asAdmin,
    query: schemas.courierQuery,
    response: schemas.courierList,
    handle: ({ ctx, query }) => listCouriers(ctx, query.limit, query.cursor),
  }),
  route({
    method: 'GET',
    path: '/v1/admin/couriers/{id}',
    summary: 'One courier',
    guard: asAdmin,
    params: courierParam,
    response: schemas.courier,
    handle: ({ ctx, params }) => getCourier(ctx, params.id),
  }),
  route({
    method: 'DELETE',
    path: '/v1/admin/couriers/{id}',
    summary: 'Erase a courier with their position and trail, and leave their sessions waiting for another',
    guard: asAdmin,
    params: courierParam,
    handle: ({ ctx, params }) => deleteCourier(ctx, params.id),
  }),
];
