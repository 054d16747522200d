import * as z from 'zod';
import { battery } from './fix.ts';
import { place } from './places.ts';
import { message, seq } from './server-messages.ts';
import { blankable, flag, integerBetween, line, name, orDefault, shortList, userId } from './values.ts';

export const MAX_MEMBERS = 50;
export const MAX_CIRCLES = 10;

export const circleParam = z.object({ id: line(128).describe("The circle's ID.") });
export const memberParams = circleParam.extend({ user_id: userId });
export const invitationParams = circleParam.extend({
  invitation_id: line(128).describe("The invitation's ID, or its code."),
});

export const circleName = z.strictObject({ name });

export const circleSharing = z.enum(['exact', 'approximate', 'off']).describe('What the other members see of me.');
export type CircleSharing = z.output<typeof circleSharing>;

export const sharingChange = z
  .strictObject({
    sharing: circleSharing.optional(),
    share_trail: flag.optional().describe('Whether members may read my trail from now on, while I share exactly.'),
  })
  .refine(({ sharing, share_trail }) => (sharing ?? share_trail) !== undefined, 'Send sharing, share_trail or both.');
export type SharingChange = z.output<typeof sharingChange>;

const role = z.enum(['owner', 'member']);

export const namedCircle = z.object({ circle_id: z.string(), name: z.string() });
export type NamedCircle = z.output<typeof namedCircle>;

export const circleSummary = namedCircle
  .extend({ role, sharing: circleSharing, share_trail: z.boolean() })
  .describe('A circle, with my own role and choices in it.');
export type CircleSummary = z.output<typeof circleSummary>;

export const circleList = z.object({ circles: z.array(circleSummary) });
export type CircleList = z.output<typeof circleList>;

export const memberLocation = z
  .object({
    lat: z.number(),
    lng: z.number(),
    timestamp: z.number().describe("When it was taken, in epoch seconds by the server's clock."),
    approximate: z.boolean().describe('If so, this is the middle of a cell, and no field after `stale` is present.'),
    stale: z.boolean().describe('Whether the member has gone offline since.'),
    accuracy_meters: z.number().optional(),
    speed: z.number().optional().describe('Metres a second.'),
    ...battery.shape,
    place_id: z.string().optional().describe("The circle's place at which the member is."),
    place_since: z.number().optional().describe('When they arrived there, in epoch seconds.'),
  })
  .describe("A member's last-known position, up to 7 days old.");
export type MemberLocation = z.output<typeof memberLocation>;

const member = z.object({
  user_id: z.string(),
  name: z.string().describe('Their ID, if they have no name.'),
  avatar_url: z.string().optional(),
  role,
});

export const circleMember = member.extend({ location: memberLocation.nullable() });
export type CircleMember = z.output<typeof circleMember>;

export const circle = circleSummary
  .extend({
    members: z.array(circleMember).describe('In the order in which they joined. My own entry is what the others see.'),
    places: z.array(place),
    seq,
  })
  .describe('A circle as one member sees it. `role`, `sharing` and `share_trail` are their own.');
export type Circle = z.output<typeof circle>;

const WEEK_SECONDS = 604_800;

export const invitationRequest = z.strictObject({
  expires_in_seconds: orDefault(integerBetween(1, 30 * 86_400), WEEK_SECONDS).describe(
    'Up to 30 days, and a week unless given.',
  ),
  email: blankable(
    z
      .string()
      .trim()
      .toLowerCase()
      .max(254)
      .regex(/^[^\s@<>,\p{C}]+@[^\s@<>,\p{C}]+\.[^\s@<>,\p{C}]+$/u, 'must be one address, such as ana@example.com'),
  ).describe('Admits only a user who has verified this address.'),
});
export type InvitationRequest = z.output<typeof invitationRequest>;

export const invitation = z.object({
  invitation_id: z.string(),
  email: z.string().optional(),
  expires_at: z.number().describe('Epoch seconds.'),
});
export type Invitation = z.output<typeof invitation>;

export const createdInvitation = invitation.extend({
  code: z.string().describe('Admits one person. It is shown only this once.'),
  url: z.string().describe('Opens the page, with the code in its fragment.'),
});
export type CreatedInvitation = z.output<typeof createdInvitation>;

export const invitationList = z.object({ invitations: z.array(invitation).describe('Those that are still open.') });
export type InvitationList = z.output<typeof invitationList>;

export const joinRequest = z.strictObject({
  code: z.string().trim().min(1).max(2000).describe("An invitation's code, or its whole `url`."),
});

export const adminCircleRequest = z.strictObject({
  name,
  owner_id: blankable(userId).describe('Without it, the first member is the owner.'),
  member_ids: shortList(z.array(userId), MAX_MEMBERS).optional(),
});

export const adminCircle = namedCircle.extend({ members: z.array(member) }).describe('A circle, with no positions.');
export type AdminCircle = z.output<typeof adminCircle>;

export const adminCircleList = z.object({ circles: z.array(namedCircle.extend({ role })) });
export type AdminCircleList = z.output<typeof adminCircleList>;

export const circleMessages = {
  member_location: message('member_location', {
    circle_id: z.string(),
    user_id: z.string(),
    location: memberLocation.nullable().describe('Null when I no longer see them. The cause is never told.'),
    seq,
  }).describe("A member's position has changed. Off screen, a socket gets only those that take a position back."),
  circle_changed: message('circle_changed', { circle_id: z.string() }).describe(
    "The circle's name, members or places have changed: read it again. A 404 then means that I am no longer in it.",
  ),
};
export type CircleMessage = z.output<(typeof circleMessages)[keyof typeof circleMessages]>;
