import { fixed, roughly } from '../markdown.ts';
import { SOCKETS_PER_TASK } from '../servers/cost.ts';
import { box, chart, GRID, MUTED, text, WIDTH } from '../svg.ts';

const HEIGHT = 400;
const PLOT = { left: 64, right: WIDTH - 96, top: 68, bottom: HEIGHT - 52 };
/** Both axes are in powers of ten. */
const [USERS, DOLLARS] = [
  { from: 0, to: 7 },
  { from: 1, to: 8 },
];
const STEPS_PER_POWER = 10;
const COLOURS = { serverless: '#0072b2', servers: '#d55e00' };

type Engine = keyof typeof COLOURS;

/** The sockets of the soak test, and of the servers' load test. */
const MOST_HELD: Record<Engine, number> = { serverless: 2000, servers: SOCKETS_PER_TASK };

const shareOf = (value: number, { from, to }: typeof USERS) => (Math.log10(value) - from) / (to - from);
const xOf = (users: number) => PLOT.left + shareOf(users, USERS) * (PLOT.right - PLOT.left);
const yOf = (dollars: number) => PLOT.bottom - shareOf(dollars, DOLLARS) * (PLOT.bottom - PLOT.top);
const short = (value: number) => value.toLocaleString('en', { notation: 'compact' });
const powers = ({ from, to }: typeof USERS, steps = 1) =>
  Array.from({ length: Math.ceil((to - from) * steps) + 1 }, (_, step) => 10 ** Math.min(to, from + step / steps));

/** Each engine's monthly bill against the users online, as SVG. It is dashed past the most that were ever held. */
export function drawEngines(bills: Record<Engine, (users: number) => number>, breakEven: number): string {
  const lines = (Object.keys(COLOURS) as Engine[]).flatMap((engine) => {
    const line = (range: typeof USERS, dashes: string) => {
      const points = powers(range, STEPS_PER_POWER).map((n) => `${fixed(xOf(n))},${fixed(yOf(bills[engine](n)))}`);
      return `<polyline points="${points.join(' ')}" fill="none" stroke="${COLOURS[engine]}" stroke-width="2.5" stroke-dasharray="${dashes}"/>`;
    };
    const held = Math.log10(MOST_HELD[engine]);
    return [
      line({ ...USERS, to: held }, 'none'),
      line({ ...USERS, from: held }, '6 4'),
      text(
        PLOT.right + 8,
        yOf(bills[engine](10 ** USERS.to)) + 4,
        engine,
        `fill="${COLOURS[engine]}" font-weight="bold"`,
      ),
    ];
  });
  const [x, y] = [xOf(breakEven), yOf(bills.servers(breakEven))];
  return chart("A month's bill on each engine", HEIGHT, [
    text(16, 48, 'Both scales are logarithmic. Dashed lines are extrapolated.', `fill="${MUTED}"`),
    ...powers(DOLLARS).flatMap((dollars) => [
      box(PLOT.left, yOf(dollars), PLOT.right - PLOT.left, 1, GRID),
      text(PLOT.left - 8, yOf(dollars) + 4, `$${short(dollars)}`, `text-anchor="end" fill="${MUTED}"`),
    ]),
    ...powers(USERS).map((n) => text(xOf(n), PLOT.bottom + 18, short(n), `text-anchor="middle" fill="${MUTED}"`)),
    text(
      (PLOT.left + PLOT.right) / 2,
      HEIGHT - 12,
      'Users online around the clock, all on screen',
      'text-anchor="middle"',
    ),
    ...lines,
    `<circle cx="${fixed(x)}" cy="${fixed(y)}" r="4"/>`,
    text(x + 8, y + 20, `The same at about ${roughly(breakEven)} users`),
  ]);
}
