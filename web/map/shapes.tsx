import type { ComponentChildren, CSSProperties } from 'preact';
import type { Position } from '../../client/index.ts';
import { formatDistance, METERS_PER } from '../ui/format.ts';
import { useUnits } from '../ui/units.ts';
import { approximateCell, circle, isInView, metersPerPixel, project, projectLine, type View } from './camera.ts';
import { useView } from './map.tsx';
import type { Box } from './pin-layout.ts';
import { roundDistanceBelow } from './round-distance.ts';

/** A label with less room than this leaves out its explanation. */
const EXPLAINED_LABEL_PIXELS = 200;

const pathOf = (view: View, places: Position[]) =>
  projectLine(view, places)
    .map(({ x, y }, index) => `${index ? 'L' : 'M'}${x.toFixed(1)} ${y.toFixed(1)}`)
    .join('');

const Layer = ({ children }: { children: ComponentChildren }) => (
  <svg class="shapes" aria-hidden="true">
    {children}
  </svg>
);

function Ring({ center, meters, kind }: { center: Position; meters: number; kind: string }) {
  const units = useUnits();
  const view = useView();
  const places = circle(center, meters);
  const south = places[places.length / 2];
  if (!south) return null;
  const { x, y } = project(view, south);
  return (
    <g class={kind}>
      <path d={`${pathOf(view, places)}Z`} />
      <text x={x} y={y + 4}>
        {formatDistance(meters, units)}
      </text>
    </g>
  );
}

/** Rings at round distances, and the radius within which friends show, if there is one. */
export function RangeRings({ center, radiusMiles }: { center: Position; radiusMiles?: number }) {
  const view = useView();
  const stepPixels = Math.min(view.width, view.height) / 3.5;
  const step = roundDistanceBelow(stepPixels * metersPerPixel(view, center), useUnits());
  const radius = radiusMiles === undefined ? undefined : radiusMiles * METERS_PER.mi;
  const distances = [1, 2, 3, 4, 5, 6, 7, 8]
    .map((count) => count * step)
    .filter((meters) => radius === undefined || Math.abs(meters - radius) > step / 2);
  return (
    <Layer>
      {distances.map((meters) => (
        <Ring key={meters} center={center} meters={meters} kind="ring" />
      ))}
      {radius !== undefined && <Ring center={center} meters={radius} kind="radius" />}
    </Layer>
  );
}

/** The room for an area's label, if the area is in view. */
export function areaLabelBox(view: View, place: Position): Box | undefined {
  const [from, to] = projectLine(view, approximateCell(place));
  if (!from || !to) return undefined;
  // It keeps clear of the buttons on the right, the scale at the top left and the note at the bottom.
  const lastX = view.width - 52;
  const [left, right] = [Math.max(from.x, 0), Math.min(to.x, lastX)];
  const [top, bottom] = [Math.max(from.y, left < 120 ? 44 : 16), Math.min(to.y, view.height - 36)];
  if (left >= right || top >= bottom) return undefined;
  const width = Math.min(260, Math.max(right - left, 120));
  const x = Math.min(Math.max((left + right) / 2, width / 2), lastX - width / 2);
  // In the middle the label would pass for a pin. It keeps to the edge that is further from the map's busy centre.
  return { x, y: top + bottom < view.height * 0.9 ? top : bottom, width, height: 22 };
}

/** The whole cell that an approximate position stands for. `others` counts who else is in it. */
export function Area(props: { place: Position; hue: number; label: string; others?: number; onClick?(): void }) {
  const { place, hue, label, others, onClick } = props;
  const view = useView();
  const [from, to] = projectLine(view, approximateCell(place));
  const box = areaLabelBox(view, place);
  if (!from || !to) return null;
  return (
    <>
      <Layer>
        <rect class="area" style={{ '--hue': hue }} {...from} width={to.x - from.x} height={to.y - from.y} rx={14} />
      </Layer>
      {box && (
        <button
          type="button"
          class="tag area-tag"
          tabIndex={-1}
          disabled={!onClick}
          style={{ '--hue': hue, left: `${box.x}px`, top: `${box.y}px`, maxWidth: `${box.width}px` }}
          onClick={onClick}
        >
          <bdi>{label}</bdi>
          {Boolean(others) && <span>{` +${others}`}</span>}
          {box.width >= EXPLAINED_LABEL_PIXELS && <span class="aside"> · in this area</span>}
        </button>
      )}
    </>
  );
}

export function TrailLine({ places }: { places: Position[] }) {
  const view = useView();
  const start = places[0] && project(view, places[0]);
  return (
    <Layer>
      <path class="trail" d={pathOf(view, places)} />
      {start && <circle class="trail-start" cx={start.x} cy={start.y} r={5} />}
    </Layer>
  );
}

/** Any number of places, as one path. */
export function Dots({ places, tone }: { places: Position[]; tone?: string }) {
  const view = useView();
  const dots = places.filter((place) => isInView(view, place)).map((place) => `${pathOf(view, [place])}h0`);
  return (
    <Layer>
      <path class="dots" data-tone={tone} d={dots.join('')} />
    </Layer>
  );
}

/** A zone's rings, and its lines. A point is a line of one place. */
export interface ZoneShape {
  rings: Position[][];
  lines: Position[][];
}

export function Outline({ rings, lines, selected }: ZoneShape & { selected: boolean }) {
  const view = useView();
  const isPoint = (line: Position[]) => line.every(({ lat, lng }) => lat === line[0]?.lat && lng === line[0].lng);
  const path = (shapes: Position[][], ending: string, style?: CSSProperties) => {
    const d = shapes.map((places) => pathOf(view, places) + ending).join('');
    return d && <path class="zone" data-selected={selected} style={style} d={d} />;
  };
  // A line of no length shows as its round end, which makes a dot.
  const stroke = (shapes: Position[][], pixels: number) =>
    path(shapes, 'h0', { fill: 'none', strokeWidth: `${(selected ? 1.5 : 1) * pixels}px` });
  const longLines = lines.filter((line) => !isPoint(line));
  return (
    <Layer>
      {path(rings, 'Z')}
      {stroke(longLines, 4)}
      {stroke(lines.filter(isPoint), 12)}
    </Layer>
  );
}
