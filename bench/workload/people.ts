import { type User, userWithId } from '../../lambdas/core/users/profile.ts';
import type { Position } from '../../lambdas/platform/geo/distance.ts';
import type { Fix } from '../../protocol/fix.ts';
import { moved } from '../../test/support/geodesy.ts';
import { seeded } from '../../test/support/random.ts';

export const UPDATE_SECONDS = 30;
const NOISE_METERS = 5;
const WALKING_SPEED = 1.4;
const DRIVING_SPEED = 12;

export interface Workload {
  towns: number;
  usersPerTown: number;
  townRadiusMeters: number;
  /** Users are friends only within each run of this many towns. */
  townsPerCircle: number;
  /** Keeps only this many friends each, all in the user's own town. Must be even. */
  closeFriends?: number;
  /** Friends that each user has besides, who never come online. */
  absentFriends: number;
  /** Updates for each user. */
  rounds: number;
  onScreenShare: number;
  /** Three in five of those who move walk, and the rest drive. */
  movingShare: number;
  /** Nobody drives. */
  allWalk?: boolean;
  /** Without this, each user keeps one socket throughout. */
  sessions?: { rounds: number; awaySeconds: number };
}

export const STANDARD: Workload = {
  towns: 10,
  usersPerTown: 40,
  townRadiusMeters: 4000,
  townsPerCircle: 10,
  absentFriends: 0,
  rounds: 60,
  onScreenShare: 1,
  movingShare: 0.2,
};

export interface Person extends User {
  name: string;
  isOnScreen: boolean;
  isMoving: boolean;
  friends: Person[];
  absentFriends: User[];
  /** What the phone reports this long after its last fix: by default, one update later. */
  nextFix(seconds?: number): Fix;
}

/** As long as Cognito's, since an ID's length counts in every item and message. */
const idOf = (index: number) => `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`;

/** Hundreds of kilometres apart. */
const townCentre = (town: number): Position => ({
  lat: 31.3 + 4 * (town % 7) - 80 * Math.floor(town / 350),
  lng: -171.7 + 6 * Math.floor((town % 350) / 7),
});

function track(centre: Position, radiusMeters: number, speed: number, random: () => number): Person['nextFix'] {
  const noise = () => NOISE_METERS * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const towards = (radians: number, meters: number) =>
    [meters * Math.sin(radians), meters * Math.cos(radians)] as const;
  let [east, north] = towards(2 * Math.PI * random(), radiusMeters * Math.sqrt(random()));
  let course = 2 * Math.PI * random();
  return (seconds = UPDATE_SECONDS) => {
    course += (random() - 0.5) * Math.sqrt(seconds / UPDATE_SECONDS);
    let step = towards(course, speed * seconds);
    if (Math.hypot(east + step[0], north + step[1]) > radiusMeters) {
      course = Math.atan2(-east, -north) + random() - 0.5;
      step = towards(course, speed * seconds);
    }
    [east, north] = [east + step[0], north + step[1]];
    const [x, y] = [east + noise(), north + noise()];
    const { lat, lng } = moved(centre, (Math.atan2(x, y) * 180) / Math.PI, Math.hypot(x, y));
    const heading = Math.round((course * 180) / Math.PI + 36_000) % 360;
    return { lat: Number(lat.toFixed(7)), lng: Number(lng.toFixed(7)), accuracy_meters: 10, heading, speed };
  };
}

/** Exactly `share` of `count` places, picked at random. */
function draw(count: number, share: number, random: () => number): number[] {
  return Array.from({ length: count }, (_, index) => ({ index, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, Math.round(count * share))
    .map(({ index }) => index);
}

/** The same people on every call, in the order in which they report: one from each town in turn. */
export function peopleOf(workload: Workload): Person[] {
  const { towns, usersPerTown, townsPerCircle, closeFriends } = workload;
  const count = towns * usersPerTown;
  const random = seeded(7);
  const movers = draw(count, workload.movingShare, random);
  const speeds = new Map(
    movers.map((index, nth) => [index, workload.allWalk || nth % 5 < 3 ? WALKING_SPEED : DRIVING_SPEED]),
  );
  const onScreen = new Set(draw(count, workload.onScreenShare, random));
  const absentFriends = Array.from({ length: workload.absentFriends }, (_, nth) => userWithId(idOf(count + nth)));

  const people: Person[] = Array.from({ length: count }, (_, index) => ({
    ...userWithId(idOf(index)),
    name: `Neighbour ${index}`,
    isOnScreen: onScreen.has(index),
    isMoving: speeds.has(index),
    friends: [],
    absentFriends,
    nextFix: track(townCentre(index % towns), workload.townRadiusMeters, speeds.get(index) ?? 0, seeded(100 + index)),
  }));

  const circleOf = (index: number) => Math.floor((index % towns) / townsPerCircle);
  const areFriends = (a: number, b: number) => {
    if (closeFriends === undefined) return circleOf(a) === circleOf(b);
    const seatsApart = Math.abs(a - b) / towns;
    return a % towns === b % towns && Math.min(seatsApart, usersPerTown - seatsApart) <= closeFriends / 2;
  };
  people.forEach((person, a) => {
    person.friends = people.filter((_, b) => a !== b && areFriends(a, b));
  });
  return people;
}

/** The standard workload's people are all friends. A larger crowd is made of several such groups. */
export const GROUP_SIZE = STANDARD.towns * STANDARD.usersPerTown;

export const crowdOf = (users: number) => peopleOf({ ...STANDARD, towns: users / STANDARD.usersPerTown });
